{{- if dig "serviceMonitor" "enabled" false .Values.AsMap }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: stowage
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- merge (include "stowage.labels" . | fromYaml) (.Values.serviceMonitor.labels | default dict) | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "stowage.labels" . | nindent 6 }}
  endpoints:
    - port: metrics
      interval: {{ .Values.serviceMonitor.interval | default "30s" }}
{{- end }}
{{- if dig "prometheusRule" "enabled" false .Values.AsMap }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: stowage
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- merge (include "stowage.labels" . | fromYaml) (.Values.prometheusRule.labels | default dict) | toYaml | nindent 4 }}
spec: {{- .Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
