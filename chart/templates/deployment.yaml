apiVersion: apps/v1
kind: Deployment
metadata: {{- include "stowage.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  {{- if .Values.hostNetwork }}
  {{- /* A further pod would need a node whose ports are free, and a small cluster has none. */}}
  strategy:
    rollingUpdate: { maxSurge: 0, maxUnavailable: 1 }
  {{- end }}
  selector:
    matchLabels: {{- include "stowage.labels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "stowage.labels" . | fromYaml) (.Values.podLabels | default dict) | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      {{- include "stowage.podSpec" . | nindent 6 }}
      {{- with .Values.affinity }}
      affinity: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- if .Values.hostNetwork }}
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      {{- end }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "stowage.labels" . | nindent 14 }}
      containers:
        - name: operator
          {{- include "stowage.container" . | nindent 10 }}
          args:
            - operator
            - --namespace={{ .Release.Namespace }}
            - --log-level={{ .Values.logLevel }}
            - --shutdown-delay=5s
            {{- if ne (include "stowage.webhookPort" .) "9443" }}
            - --webhook-port={{ include "stowage.webhookPort" . }}
            {{- end }}
            {{- if ne (include "stowage.metricsPort" .) "8080" }}
            - --metrics-port={{ include "stowage.metricsPort" . }}
            {{- end }}
            {{- range .Values.excludedNamespaces }}
            - --exclude-namespace={{ . }}
            {{- end }}
            {{- if not (dig "namespaceNodeSelector" true .Values.AsMap) }}
            - --no-namespace-node-selector
            {{- end }}
          ports:
            - { name: webhook, containerPort: {{ include "stowage.webhookPort" . }} }
            - { name: metrics, containerPort: {{ include "stowage.metricsPort" . }} }
          readinessProbe:
            httpGet: { path: /readyz, port: metrics }
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            timeoutSeconds: 5
            failureThreshold: 6
