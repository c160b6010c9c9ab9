# Taints the pool's nodes, and gives the namespace's pods both the toleration and the selector.
apiVersion: stowage.dev/v1alpha1
kind: PlacementPolicy
metadata:
  name: acme
spec:
  namespaceSelector:
    matchLabels: { kubernetes.io/metadata.name: acme }
  dedicatedNodes:
    nodeSelector: { pool: acme }
    evictOthers: true # residents that are there already move out, within their budgets
