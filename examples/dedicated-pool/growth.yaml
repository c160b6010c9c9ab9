# A third node joins the pool, and then both sides grow.
apiVersion: stowage.dev/v1alpha1
kind: Scenario
metadata:
  name: growth
spec:
  steps:
    - at: 1m
      patch: { target: nodegroup/acme, merge: { spec: { size: 3 } } }
    - { at: 5m, scale: { target: deployment/shop, replicas: 8 } }
    - { at: 5m, namespace: acme, scale: { target: deployment/billing, replicas: 6 } }
  until: 10m
  expect:
    - { workload: deployment/shop, nodes: [general-1, general-2] }
    - { workload: deployment/billing, namespace: acme, nodes: { matchLabels: { pool: acme } } }
