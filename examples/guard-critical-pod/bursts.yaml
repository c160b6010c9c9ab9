# A burst, maintenance that moves the critical pod, and another burst.
apiVersion: stowage.dev/v1alpha1
kind: Scenario
metadata:
  name: bursts
spec:
  steps:
    - { at: 1m, scale: { target: deployment/worker, replicas: 6 } }
    - { at: 3m, scale: { target: deployment/worker, replicas: 0 } }
    - { at: 4m, drain: { hosting: deployment/matcher }, namespace: trading }
    - { at: 5m, uncordon: { matchLabels: { kubernetes.io/os: linux } } }
    - { at: 6m, scale: { target: deployment/worker, replicas: 6 } }
  until: 8m
