# The nodes that were there, and the pool that is meant for the newcomers.
apiVersion: stowage.dev/v1alpha1
kind: NodeGroup
metadata:
  name: general
spec:
  size: 2
  allocatable: { cpu: 8, memory: 32Gi }
---
apiVersion: stowage.dev/v1alpha1
kind: NodeGroup
metadata:
  name: acme
spec:
  size: 2
  allocatable: { cpu: 8, memory: 32Gi }
  labels: { pool: acme }
