image:
  # No registry holds this image. Build the Dockerfile, push it, and name it here.
  repository: stowage
  # Default: the chart's appVersion.
  tag: ""
  # Such as sha256:0123…. It pins the image, whatever the tag points at.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

crds:
  # The CRDs are part of the release: an upgrade updates them, and Helm never deletes them or your policies.
  install: true

# Every replica serves the webhooks, and one of them reconciles.
replicas: 2

# For clusters whose API server cannot reach pod addresses, such as EKS with Calico or Cilium. Both ports must then be
# free on the nodes, and the namespace must allow privileged pods.
hostNetwork: false
webhook:
  port: 9443
metrics:
  port: 8080

# No policy acts on the pods of these namespaces, and the API server never asks the webhooks about them.
excludedNamespaces: []

# Honour the scheduler.alpha.kubernetes.io/node-selector annotation of namespaces.
namespaceNodeSelector: true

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

podLabels: {}
podAnnotations: {}
extraEnv: []
# Default: a class named stowage, which the chart makes.
priorityClassName: ""
nodeSelector:
  kubernetes.io/os: linux
# Besides those for the operator's own taints.
tolerations: []
affinity: {}

# A Job that `helm uninstall` runs first, and that undoes all that the operator did.
uninstallHook:
  enabled: true
  # How long it waits for the replacement of a held pod that cannot go back to its ReplicaSet.
  evictAfter: 30s

# These two need the Prometheus operator's CRDs.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
prometheusRule:
  enabled: false
  labels: {}

# Opens the two ports and no other. An empty list allows any peer, since the API server's address differs by cluster.
networkPolicy:
  enabled: false
  webhookFrom: []
  metricsFrom: []
  egress: []
