# Taints whichever node the pod is on, for as long as it is there.
apiVersion: stowage.dev/v1alpha1
kind: PlacementPolicy
metadata:
  name: matcher
spec:
  namespaceSelector:
    matchLabels: { kubernetes.io/metadata.name: trading }
  podSelector:
    matchLabels: { app: matcher }
  guardNode: {}
