apiVersion: stowage.dev/v1alpha1
kind: NodeGroup
metadata:
  name: general
spec:
  size: 2
  allocatable: { cpu: 8, memory: 32Gi }
  labels: { pool: general }
---
apiVersion: stowage.dev/v1alpha1
kind: NodeGroup
metadata:
  name: analytics
spec:
  size: 2
  allocatable: { cpu: 8, memory: 32Gi }
  labels: { pool: analytics }
