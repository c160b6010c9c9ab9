# Keeps the ingress pods off spot nodes.
apiVersion: stowage.dev/v1alpha1
kind: PlacementPolicy
metadata:
  name: ingress
spec:
  podSelector:
    matchLabels: { app: ingress }
  place:
    nodeSelector: { capacity: on-demand }
    tolerations:
      - { key: on-demand, operator: Exists }
