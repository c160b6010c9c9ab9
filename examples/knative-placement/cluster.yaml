# A pool of each kind.
apiVersion: stowage.dev/v1alpha1
kind: NodeGroup
metadata:
  name: on-demand
spec:
  allocatable: { cpu: 8, memory: 32Gi }
  labels: { capacity: on-demand }
---
apiVersion: stowage.dev/v1alpha1
kind: NodeGroup
metadata:
  name: spot
spec:
  allocatable: { cpu: 8, memory: 32Gi }
  spot: true
  labels: { capacity: spot }
  taints:
    - { key: spot, effect: NoSchedule }
---
apiVersion: stowage.dev/v1alpha1
kind: NodeGroup
metadata:
  name: t4
spec:
  size: 2 # a new revision starts before the old one stops, and needs a GPU of its own
  allocatable: { cpu: 8, memory: 32Gi, nvidia.com/gpu: 1 }
  labels: { accelerator: t4 }
  taints:
    - { key: nvidia.com/gpu, effect: NoSchedule }
---
apiVersion: stowage.dev/v1alpha1
kind: NodeGroup
metadata:
  name: a100
spec:
  allocatable: { cpu: 48, memory: 340Gi, nvidia.com/gpu: 4 }
  labels: { accelerator: a100 }
  taints:
    - { key: nvidia.com/gpu, effect: NoSchedule }
---
apiVersion: stowage.dev/v1alpha1
kind: NodeGroup
metadata:
  name: windows
spec:
  allocatable: { cpu: 8, memory: 32Gi }
  labels: { kubernetes.io/os: windows }
  taints:
    - { key: os, value: windows, effect: NoSchedule }
---
apiVersion: stowage.dev/v1alpha1
kind: NodeGroup
metadata:
  name: virtual
spec:
  allocatable: { cpu: 1000, memory: 4Ti }
  labels: { type: virtual-kubelet }
  taints:
    - { key: virtual-kubelet.io/provider, effect: NoSchedule }
---
apiVersion: stowage.dev/v1alpha1
kind: NodeGroup
metadata:
  name: sandbox
spec:
  allocatable: { cpu: 8, memory: 32Gi }
  labels: { runtime: gvisor }
  taints:
    - { key: sandbox, effect: NoSchedule }
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata:
  name: gvisor
handler: runsc
scheduling:
  nodeSelector: { runtime: gvisor }
  tolerations:
    - { key: sandbox, operator: Exists }
