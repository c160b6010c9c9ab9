{{- if dig "networkPolicy" "enabled" false .Values.AsMap }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "stowage.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: stowage
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{ port: {{ include "stowage.webhookPort" . }}, protocol: TCP }]
      {{- with .Values.networkPolicy.webhookFrom }}
      from: {{- toYaml . | nindent 8 }}
      {{- end }}
    - ports: [{ port: {{ include "stowage.metricsPort" . }}, protocol: TCP }]
      {{- with .Values.networkPolicy.metricsFrom }}
      from: {{- toYaml . | nindent 8 }}
      {{- end }}
  egress: {{- .Values.networkPolicy.egress | default (list dict) | toYaml | nindent 4 }}
{{- end }}
