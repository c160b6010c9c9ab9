# Keeps the ingress pods off spot nodes.
apiVersion: stowage.dev/v1alpha1
kind: PlacementPolicy
metadata:
  name: ingress
spec:
  podSelector:
    matchLabels: { app: ingress }
  place:
    nodeSelector: { capacity: on-demand }
    tolerations:
      - { key: on-demand, operator: Exists }
---
# One more replica of web beside them. Give web's Service a selector that matches both Deployments.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web-base
spec:
  replicas: 1
  selector:
    matchLabels: { app: web-base }
  template:
    metadata:
      labels: { app: web-base }
    spec:
      nodeSelector: { capacity: on-demand }
      tolerations:
        - { key: on-demand, operator: Exists }
      containers:
        - name: web-base
          image: example.com/web-base:1.4
          resources:
            requests: { cpu: 3, memory: 4Gi }
