# The largest node loses power, and is back 14 minutes later.
apiVersion: stowage.dev/v1alpha1
kind: Scenario
metadata:
  name: power-loss
spec:
  steps:
    - { at: 1m, fail: large }
    - { at: 15m, recover: large }
  until: 1h
  expect:
    - { workload: deployment/api, maxPerNode: 1 }
