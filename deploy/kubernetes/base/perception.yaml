apiVersion: apps/v1
kind: Deployment
metadata:
  name: perception
  labels: { epinav/role: service }
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: perception }
  template:
    metadata:
      labels: { app.kubernetes.io/name: perception }
    spec:
      containers:
        - name: service
          image: epinav-perception
          resources:
            requests: { cpu: "1", memory: 512Mi }
            limits: { memory: 1Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: perception
spec:
  selector: { app.kubernetes.io/name: perception }
  ports: [{ name: grpc, port: 7451, targetPort: grpc }]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: perception
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: perception }
