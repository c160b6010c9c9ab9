apiVersion: stowage.dev/v1alpha1
kind: NodeGroup
metadata:
  name: node
spec:
  size: 2
  autoscale: { min: 1, max: 4 }
  allocatable: { cpu: 4, memory: 16Gi }
  hourlyCost: 0.2
---
# Keeps the other node busy enough to stay.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: db
spec:
  replicas: 1
  selector:
    matchLabels: { app: db }
  template:
    metadata:
      labels: { app: db }
    spec:
      containers:
        - name: db
          image: example.com/db:1.4
          resources:
            requests: { cpu: 2500m, memory: 8Gi }
