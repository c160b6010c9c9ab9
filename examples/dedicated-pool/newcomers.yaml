# What moves in.
apiVersion: v1
kind: Namespace
metadata:
  name: acme
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: billing
  namespace: acme
spec:
  replicas: 4
  selector:
    matchLabels: { app: billing }
  template:
    metadata:
      labels: { app: billing }
    spec:
      containers:
        - name: billing
          image: example.com/billing:1.4
          resources:
            requests: { cpu: 500m, memory: 512Mi }
