# Runs the restore in a pod of its own on the large pool, and holds the main pod until it is done.
apiVersion: stowage.dev/v1alpha1
kind: PlacementPolicy
metadata:
  name: restore
spec:
  podSelector:
    matchLabels: { app: search }
  stageInit:
    containers: [restore]
    nodeSelector: { pool: highcpu }
    tolerations:
      - { key: highcpu, operator: Exists }
