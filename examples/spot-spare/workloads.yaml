# Each replica takes most of a node.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 3
  selector:
    matchLabels: { app: web }
  template:
    metadata:
      labels: { app: web }
    spec:
      containers:
        - name: web
          image: example.com/web:1.4
          resources:
            requests: { cpu: 3, memory: 4Gi }
---
# All traffic comes through these.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ingress
spec:
  replicas: 2
  selector:
    matchLabels: { app: ingress }
  template:
    metadata:
      labels: { app: ingress }
    spec:
      containers:
        - name: ingress
          image: example.com/ingress:1.4
          resources:
            requests: { cpu: 250m, memory: 256Mi }
