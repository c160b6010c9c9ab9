# The pod's node loses power.
apiVersion: stowage.dev/v1alpha1
kind: Scenario
metadata:
  name: power-loss
spec:
  steps:
    - { at: 1m, fail: { hosting: deployment/api } }
  until: 10m
