# The cloud takes one node back.
apiVersion: stowage.dev/v1alpha1
kind: Scenario
metadata:
  name: one
spec:
  steps:
    - { at: 10m, reclaim: spot-1, notice: 2m }
  until: 1h
---
# It takes them all, as it may when they share an instance type and a zone.
apiVersion: stowage.dev/v1alpha1
kind: Scenario
metadata:
  name: all
spec:
  steps:
    - { at: 10m, reclaim: { matchLabels: { capacity: spot } }, notice: 2m }
  until: 1h
