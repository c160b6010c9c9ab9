# A toleration lets a pod into the pool, but does not keep it there.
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
      tolerations:
        - { key: pool, value: acme, effect: NoSchedule }
      containers:
        - name: billing
          image: example.com/billing:1.4
          resources:
            requests: { cpu: 500m, memory: 512Mi }
---
# A selector asks for the pool, but does not get past its taint.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: reports
  namespace: acme
spec:
  replicas: 1
  selector:
    matchLabels: { app: reports }
  template:
    metadata:
      labels: { app: reports }
    spec:
      nodeSelector: { pool: acme }
      containers:
        - name: reports
          image: example.com/reports:1.4
          resources:
            requests: { cpu: 500m, memory: 512Mi }
