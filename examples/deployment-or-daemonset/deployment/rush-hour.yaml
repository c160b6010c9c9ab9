# The load rises tenfold for an hour.
apiVersion: stowage.dev/v1alpha1
kind: Scenario
metadata:
  name: rush-hour
spec:
  steps:
    - { at: 1m, load: { target: deployment/web, cpu: 1 } }
    - { at: 30m, load: { target: deployment/web, cpu: 10 } }
    - { at: 1h30m, load: { target: deployment/web, cpu: 1 } }
  until: 3h
