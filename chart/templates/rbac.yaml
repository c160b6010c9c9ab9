apiVersion: v1
kind: ServiceAccount
metadata: {{- include "stowage.metadata" . | nindent 2 }}
{{- range $kind, $metadata := dict "ClusterRole" "stowage.clusterMetadata" "Role" "stowage.metadata" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{- include $metadata $ | nindent 2 }}
rules: {{- get ($.Files.Get "files/rules.yaml" | fromYaml) $kind | toYaml | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{- include $metadata $ | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: stowage
subjects:
  - kind: ServiceAccount
    name: stowage
    namespace: {{ $.Release.Namespace | quote }}
{{- end }}
