{{- if not .Values.priorityClassName }}
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {{- include "stowage.clusterMetadata" . | nindent 2 }}
value: 1000000000
{{- end }}
