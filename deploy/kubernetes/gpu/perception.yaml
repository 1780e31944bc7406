apiVersion: apps/v1
kind: Deployment
metadata:
  name: perception
  namespace: epinav
spec:
  strategy:
    rollingUpdate: { maxUnavailable: 1, maxSurge: 0 } # there may be no spare GPU to surge onto
  template:
    spec:
      tolerations: [{ key: nvidia.com/gpu, operator: Exists, effect: NoSchedule }]
      containers:
        - name: service
          env: [{ name: EPINAV_REQUIRE_CUDA, value: "true" }]
          resources:
            requests: { memory: 2Gi }
            limits: { nvidia.com/gpu: 1, memory: 4Gi }
