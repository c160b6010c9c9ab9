# The old machine is the largest, so the scheduler likes it best.
apiVersion: stowage.dev/v1alpha1
kind: NodeGroup
metadata:
  name: old
spec:
  size: 1
  allocatable: { cpu: 32, memory: 128Gi }
  labels: { cpu-generation: old }
---
apiVersion: stowage.dev/v1alpha1
kind: NodeGroup
metadata:
  name: new
spec:
  size: 2
  allocatable: { cpu: 8, memory: 32Gi }
  labels: { cpu-generation: new }
