# Small nodes that always run, and large ones that should run only during a restore.
apiVersion: stowage.dev/v1alpha1
kind: NodeGroup
metadata:
  name: serving
spec:
  size: 2
  zones: [a, b]
  allocatable: { cpu: 4, memory: 16Gi }
  hourlyCost: 0.2
---
apiVersion: stowage.dev/v1alpha1
kind: NodeGroup
metadata:
  name: highcpu
spec:
  autoscale: { min: 0, max: 3 }
  zones: [c, b, a]
  allocatable: { cpu: 32, memory: 64Gi }
  labels: { pool: highcpu }
  taints:
    - { key: highcpu, effect: NoSchedule }
  bootTime: 2m
  hourlyCost: 1.5
---
# A disk is made in the zone of its first pod, and stays there.
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: zonal
provisioner: disk.csi.example.com
volumeBindingMode: WaitForFirstConsumer
