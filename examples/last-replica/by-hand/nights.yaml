# The same night under each of the usual cures. First, a second replica.
apiVersion: stowage.dev/v1alpha1
kind: Scenario
metadata:
  name: two-replicas
spec:
  pods:
    - { selector: { matchLabels: { app: api } }, startup: 45s }
  steps:
    - { at: 1m, load: { target: deployment/api, cpu: 100m } }
    - at: 1m
      patch: { target: hpa/api, merge: { spec: { minReplicas: 2 } } }
  until: 8h
---
# With one replica, this budget allows no eviction at all.
apiVersion: stowage.dev/v1alpha1
kind: Scenario
metadata:
  name: budget
spec:
  pods:
    - { selector: { matchLabels: { app: api } }, startup: 45s }
  steps:
    - { at: 1m, load: { target: deployment/api, cpu: 100m } }
    - at: 1m
      apply:
        apiVersion: policy/v1
        kind: PodDisruptionBudget
        metadata: { name: api }
        spec:
          minAvailable: 1
          selector: { matchLabels: { app: api } }
  until: 8h
---
# It keeps this node, whether or not the pod stays there.
apiVersion: stowage.dev/v1alpha1
kind: Scenario
metadata:
  name: scale-down-disabled
spec:
  pods:
    - { selector: { matchLabels: { app: api } }, startup: 45s }
  steps:
    - { at: 1m, load: { target: deployment/api, cpu: 100m } }
    - at: 1m
      patch:
        target: node/node-2
        merge:
          metadata:
            annotations: { cluster-autoscaler.kubernetes.io/scale-down-disabled: 'true' }
  until: 8h
