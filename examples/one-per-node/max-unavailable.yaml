# The same rollout, after the running Deployment is told to stop an old pod first.
apiVersion: stowage.dev/v1alpha1
kind: Scenario
metadata:
  name: max-unavailable
spec:
  steps:
    - at: 30s
      patch:
        target: deployment/web
        merge: { spec: { strategy: { rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } } } }
    - { at: 1m, restart: deployment/web }
  until: 15m
  expect:
    - { workload: deployment/web, maxPerNode: 1, maxPending: 0 }
