# Belongs on the analytics pool, like all else in its namespace, and does not say so.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: notebooks
  namespace: analytics
spec:
  replicas: 4
  selector:
    matchLabels: { app: notebooks }
  template:
    metadata:
      labels: { app: notebooks }
    spec:
      containers:
        - name: notebooks
          image: example.com/notebooks:1.4
          resources:
            requests: { cpu: 500m, memory: 512Mi }
