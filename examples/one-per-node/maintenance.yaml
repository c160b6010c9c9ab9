# A rollout, and then five minutes of work on one node.
apiVersion: stowage.dev/v1alpha1
kind: Scenario
metadata:
  name: maintenance
spec:
  steps:
    - { at: 1m, restart: deployment/web }
    - { at: 5m, drain: node-1 }
    - { at: 10m, uncordon: node-1 }
  until: 1h
  expect:
    - { workload: deployment/web, maxPerNode: 1 }
