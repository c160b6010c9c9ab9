apiVersion: stowage.dev/v1alpha1
kind: NodeGroup
metadata:
  name: general
spec:
  size: 1
---
# GPU nodes come on demand, and take 8 minutes to boot.
apiVersion: stowage.dev/v1alpha1
kind: NodeGroup
metadata:
  name: gpu
spec:
  autoscale: { min: 0, max: 6 }
  allocatable: { cpu: 8, memory: 32Gi, nvidia.com/gpu: 1 }
  labels: { accelerator: t4 }
  taints:
    - { key: nvidia.com/gpu, effect: NoSchedule }
  bootTime: 8m
  hourlyCost: 0.75
