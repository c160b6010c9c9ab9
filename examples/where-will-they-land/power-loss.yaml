# The largest node loses power.
apiVersion: stowage.dev/v1alpha1
kind: Scenario
metadata:
  name: power-loss
spec:
  steps:
    - { at: 1m, fail: large }
  until: 10m
