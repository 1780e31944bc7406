apiVersion: apps/v1
kind: Deployment
metadata:
  name: sim-bridge
  labels: { epinav/role: service }
spec:
  replicas: 1 # a feed's publisher and its readers must meet on one
  selector:
    matchLabels: { app.kubernetes.io/name: sim-bridge }
  template:
    metadata:
      labels: { app.kubernetes.io/name: sim-bridge }
    spec:
      containers:
        - name: service
          image: epinav-sim-bridge
          resources:
            requests: { cpu: 500m, memory: 512Mi }
            limits: { memory: 2Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: sim-bridge
spec:
  selector: { app.kubernetes.io/name: sim-bridge }
  ports: [{ name: grpc, port: 7455, targetPort: grpc }]
