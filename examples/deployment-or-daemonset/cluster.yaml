apiVersion: stowage.dev/v1alpha1
kind: NodeGroup
metadata:
  name: node
spec:
  size: 2
  autoscale: { min: 2, max: 8 }
  zones: [a, b]
  allocatable: { cpu: 4, memory: 16Gi }
  hourlyCost: 0.2
