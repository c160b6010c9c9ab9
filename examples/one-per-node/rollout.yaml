# One rollout, which should end with a pod on each node.
apiVersion: stowage.dev/v1alpha1
kind: Scenario
metadata:
  name: rollout
spec:
  steps:
    - { at: 1m, restart: deployment/web }
  until: 15m
  expect:
    - { workload: deployment/web, maxPerNode: 1, maxPending: 0 }
