# Two pods that must share a node. Each asks for a neighbour labelled group=shop.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  labels: { group: shop } # on the Deployment, where the scheduler never looks
spec:
  replicas: 1
  selector:
    matchLabels: { app: web }
  template:
    metadata:
      labels: { app: web }
    spec:
      affinity:
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: { group: shop }
      containers:
        - name: web
          image: example.com/web:1.4
          resources:
            requests: { cpu: 500m, memory: 512Mi }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cache
  labels: { group: shop }
spec:
  replicas: 1
  selector:
    matchLabels: { app: cache }
  template:
    metadata:
      labels: { app: cache }
    spec:
      affinity:
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: { group: shop }
      containers:
        - name: cache
          image: example.com/cache:1.4
          resources:
            requests: { cpu: 500m, memory: 512Mi }
