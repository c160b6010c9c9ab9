# Eight quiet hours.
apiVersion: stowage.dev/v1alpha1
kind: Scenario
metadata:
  name: night
spec:
  pods:
    - selector: { matchLabels: { app: api } }
      startup: 45s
  steps:
    - { at: 1m, load: { target: deployment/api, cpu: 100m } }
  until: 8h
  expect:
    - { workload: deployment/api, maxDowntime: 0s }
