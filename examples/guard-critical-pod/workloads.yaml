# One pod that suffers from busy neighbours. It may run on any node.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: matcher
  namespace: trading
spec:
  replicas: 1
  selector:
    matchLabels: { app: matcher }
  template:
    metadata:
      labels: { app: matcher }
    spec:
      containers:
        - name: matcher
          image: example.com/matcher:1.4
          resources:
            requests: { cpu: 1, memory: 2Gi }
---
# Workers that come in bursts.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
spec:
  replicas: 0
  selector:
    matchLabels: { app: worker }
  template:
    metadata:
      labels: { app: worker }
    spec:
      containers:
        - name: worker
          image: example.com/worker:1.4
          resources:
            requests: { cpu: 1, memory: 1Gi }
