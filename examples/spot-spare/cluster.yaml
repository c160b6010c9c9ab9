# Three spot nodes. A replacement takes longer to boot than the two minutes of notice.
apiVersion: stowage.dev/v1alpha1
kind: NodeGroup
metadata:
  name: spot
spec:
  size: 3
  autoscale: { min: 3, max: 10 }
  spot: true
  allocatable: { cpu: 4, memory: 16Gi }
  labels: { capacity: spot }
  bootTime: 3m
  hourlyCost: 0.05
---
# Three times the price, so it is only for pods that ask for it.
apiVersion: stowage.dev/v1alpha1
kind: NodeGroup
metadata:
  name: on-demand
spec:
  autoscale: { min: 0, max: 3 }
  allocatable: { cpu: 4, memory: 16Gi }
  labels: { capacity: on-demand }
  taints:
    - { key: on-demand, effect: NoSchedule }
  bootTime: 3m
  hourlyCost: 0.17
