# The same, with a restart once the node is back.
apiVersion: stowage.dev/v1alpha1
kind: Scenario
metadata:
  name: rebalance
spec:
  steps:
    - { at: 1m, fail: large }
    - { at: 15m, recover: large }
    - { at: 20m, restart: deployment/api } # kubectl rollout restart
  until: 1h
  expect:
    - { workload: deployment/api, maxPerNode: 1 }
