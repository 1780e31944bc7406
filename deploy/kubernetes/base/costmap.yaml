apiVersion: apps/v1
kind: Deployment
metadata:
  name: costmap
  labels: { epinav/role: service }
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: costmap }
  template:
    metadata:
      labels: { app.kubernetes.io/name: costmap, epinav/store: user }
    spec:
      containers:
        - name: service
          image: epinav-costmap
          resources:
            requests: { cpu: 500m, memory: 512Mi }
            limits: { memory: 2Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: costmap
spec:
  selector: { app.kubernetes.io/name: costmap }
  ports: [{ name: grpc, port: 7454, targetPort: grpc }]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: costmap
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: costmap }
