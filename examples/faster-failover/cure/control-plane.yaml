# The same loss, on a control plane whose flags are yours to set.
apiVersion: stowage.dev/v1alpha1
kind: Scenario
metadata:
  name: tuned
spec:
  cluster:
    nodeMonitorGracePeriod: 20s # kube-controller-manager --node-monitor-grace-period
    defaultUnreachableToleration: 30s # kube-apiserver --default-unreachable-toleration-seconds
  steps:
    - { at: 1m, fail: { hosting: deployment/api } }
  until: 10m
