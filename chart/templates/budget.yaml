apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "stowage.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "stowage.labels" . | nindent 6 }}
