{{/* A cluster has one operator, and it finds its own objects by name: nothing here depends on the release's name. */}}
{{- define "stowage.labels" -}}
app.kubernetes.io/name: stowage
app.kubernetes.io/component: operator
{{- end }}

{{- define "stowage.clusterMetadata" -}}
name: stowage
labels: {{- include "stowage.labels" . | nindent 2 }}
{{- end }}

{{- define "stowage.metadata" -}}
{{ include "stowage.clusterMetadata" . }}
namespace: {{ .Release.Namespace | quote }}
{{- end }}
