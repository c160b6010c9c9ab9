image:
  # No registry holds this image. Build the Dockerfile, push it, and name it here.
  repository: stowage
  # Default: the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

crds:
  # The CRDs are part of the release: an upgrade updates them, and an uninstall deletes them with every policy.
  install: true

# Every replica serves the webhooks, and one of them reconciles.
replicas: 2

# debug, info, warn or error.
logLevel: info

resources:
  requests: { cpu: 100m, memory: 256Mi }
  limits: { memory: 1Gi }

# Meets the restricted Pod Security Standard. On OpenShift, set runAsUser and runAsGroup to null.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile: { type: RuntimeDefault }

podAnnotations: {}
priorityClassName: ""
nodeSelector:
  kubernetes.io/os: linux
tolerations: []
affinity: {}
