{{- if dig "uninstallHook" "enabled" true .Values.AsMap }}
{{- /* Helm runs this before it deletes anything, so the ServiceAccount still has its rights. */}}
{{- $labels := dict "app.kubernetes.io/name" "stowage" "app.kubernetes.io/component" "uninstall" }}
apiVersion: batch/v1
kind: Job
metadata:
  name: stowage-uninstall
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- toYaml $labels | nindent 4 }}
  annotations:
    helm.sh/hook: pre-delete
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 1
  template:
    metadata:
      labels: {{- merge $labels (.Values.podLabels | default dict) | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      {{- include "stowage.podSpec" . | nindent 6 }}
      {{- /* The operator's anti-affinity is left out: its pods are still there, and might leave this one no node. */}}
      {{- with dig "affinity" "nodeAffinity" nil .Values.AsMap }}
      affinity:
        nodeAffinity: {{- toYaml . | nindent 10 }}
      {{- end }}
      restartPolicy: Never
      containers:
        - name: uninstall
          {{- include "stowage.container" . | nindent 10 }}
          args:
            - uninstall
            - --namespace={{ .Release.Namespace }}
            - --evict-after={{ dig "uninstallHook" "evictAfter" "30s" .Values.AsMap }}
{{- end }}
