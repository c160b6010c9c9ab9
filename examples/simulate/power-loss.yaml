apiVersion: stowage.dev/v1alpha1
kind: Scenario
metadata: { name: power-loss }
spec:
  pods:
    - { selector: { matchLabels: { app: cart } }, startup: 40s }
  steps:
    - { at: 1m, fail: { hosting: deployment/cart } }
  until: 10m
  expect:
    - { workload: deployment/web, minServing: 2 }
    - { workload: deployment/cart, maxDowntime: 7m }
    - { maxPending: 0 }
