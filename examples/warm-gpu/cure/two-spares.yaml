# Keeps two, for Jobs that come closer together than a node boots.
apiVersion: stowage.dev/v1alpha1
kind: Headroom
metadata:
  name: warm-gpu
spec:
  nodeSelector: { accelerator: t4 }
  tolerations:
    - { key: nvidia.com/gpu, operator: Exists }
  nodes: 2
