# Shortens the wait for these pods alone, on any cluster.
apiVersion: stowage.dev/v1alpha1
kind: PlacementPolicy
metadata:
  name: api
spec:
  podSelector:
    matchLabels: { app: api }
  failover: { tolerationSeconds: 30 }
