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

{{/*
Values that later versions of the chart added are read with `dig` or `default`, because `helm upgrade --reuse-values`
brings along the defaults of the installed version, and those lack them.
*/}}
{{- define "stowage.webhookPort" -}}
{{ dig "webhook" "port" 9443 .Values.AsMap | int }}
{{- end }}

{{- define "stowage.metricsPort" -}}
{{ dig "metrics" "port" 8080 .Values.AsMap | int }}
{{- end }}

{{/* What the operator's pods and the uninstall hook's pod have in common. */}}
{{- define "stowage.podSpec" -}}
serviceAccountName: stowage
securityContext: {{- toYaml .Values.podSecurityContext | nindent 2 }}
priorityClassName: {{ .Values.priorityClassName | default "stowage" }}
{{- /* Only the operator can take its taints away again, so they must never keep it from running. */}}
tolerations:
  - { key: stowage.dev/dedicated, operator: Exists, effect: NoSchedule }
  - { key: status-taint.cluster-autoscaler.kubernetes.io/stowage-guard, operator: Exists, effect: NoSchedule }
  {{- with .Values.tolerations }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- range $field := list "imagePullSecrets" "nodeSelector" }}
{{- with get $.Values $field }}
{{ $field }}: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
{{- end }}

{{- define "stowage.container" -}}
{{- $tag := .Values.image.tag | default .Chart.AppVersion -}}
image: "{{ .Values.image.repository }}:{{ $tag }}{{ with .Values.image.digest }}@{{ . }}{{ end }}"
imagePullPolicy: {{ .Values.image.pullPolicy }}
{{- with .Values.extraEnv }}
env: {{- toYaml . | nindent 2 }}
{{- end }}
resources: {{- toYaml .Values.resources | nindent 2 }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
{{- end }}
