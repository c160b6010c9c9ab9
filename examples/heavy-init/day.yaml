# One restore, and then a day of serving.
apiVersion: stowage.dev/v1alpha1
kind: Scenario
metadata:
  name: day
spec:
  pods:
    - runFor: 10m # the restore, once it is a pod of its own
  until: 24h
  expect:
    - { workload: statefulset/search, ready: 1 }
