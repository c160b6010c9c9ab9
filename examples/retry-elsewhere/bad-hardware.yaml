apiVersion: stowage.dev/v1alpha1
kind: Scenario
metadata:
  name: bad-hardware
spec:
  pods:
    - selector: { matchLabels: { app: train } }
      runFor: 2m
      failsOn: { matchLabels: { cpu-generation: old } }
  until: 30m
  expect:
    - { workload: job/train, condition: Complete }
