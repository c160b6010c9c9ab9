# Keeps each attempt off the nodes on which the Job's earlier ones failed.
apiVersion: stowage.dev/v1alpha1
kind: PlacementPolicy
metadata:
  name: train
spec:
  podSelector:
    matchLabels: { app: train }
  retryElsewhere:
    topologyKey: kubernetes.io/hostname # or a label that names the kind of hardware
