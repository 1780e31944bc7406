apiVersion: apps/v1
kind: Deployment
metadata:
  name: filter
  labels: { epinav/role: service }
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: filter }
  template:
    metadata:
      labels: { app.kubernetes.io/name: filter, epinav/store: user }
    spec:
      containers:
        - name: service
          image: epinav-filter
          resources:
            requests: { cpu: "1", memory: 512Mi }
            limits: { memory: 1Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: filter
spec:
  selector: { app.kubernetes.io/name: filter }
  ports: [{ name: grpc, port: 7452, targetPort: grpc }]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: filter
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: filter }
