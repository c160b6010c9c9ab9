# A pod whose selector contradicts its namespace's.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: export
  namespace: analytics
spec:
  replicas: 1
  selector:
    matchLabels: { app: export }
  template:
    metadata:
      labels: { app: export }
    spec:
      nodeSelector: { pool: general }
      containers:
        - name: export
          image: example.com/export:1.4
          resources:
            requests: { cpu: 500m, memory: 512Mi }
