apiVersion: stowage.dev/v1alpha1
kind: Scenario
metadata: { name: first-seconds }
spec: { until: 20s }
