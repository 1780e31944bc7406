apiVersion: apps/v1
kind: Deployment
metadata:
  name: planner
  labels: { epinav/role: service }
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: planner }
  template:
    metadata:
      labels: { app.kubernetes.io/name: planner }
    spec:
      containers:
        - name: service
          image: epinav-planner
          resources:
            requests: { cpu: "2", memory: 1Gi }
            limits: { cpu: "2", memory: 2Gi } # it runs a solver for each core of its limit
---
apiVersion: v1
kind: Service
metadata:
  name: planner
spec:
  selector: { app.kubernetes.io/name: planner }
  ports: [{ name: grpc, port: 7453, targetPort: grpc }]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: planner
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: planner }
