# Holds an eviction until a replacement serves.
apiVersion: stowage.dev/v1alpha1
kind: PlacementPolicy
metadata:
  name: api
spec:
  podSelector:
    matchLabels: { app: api }
  startBeforeEvict: { timeout: 10m }
