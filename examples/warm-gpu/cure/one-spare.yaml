# Keeps one idle GPU node. When a Job takes it, the next starts to boot.
apiVersion: stowage.dev/v1alpha1
kind: Headroom
metadata:
  name: warm-gpu
spec:
  nodeSelector: { accelerator: t4 }
  tolerations:
    - { key: nvidia.com/gpu, operator: Exists }
  nodes: 1
