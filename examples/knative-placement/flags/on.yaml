# There are flags for affinity, runtimeclassname and topologyspreadconstraints too.
apiVersion: v1
kind: ConfigMap
metadata:
  name: config-features
  namespace: knative-serving
data:
  kubernetes.podspec-nodeselector: enabled
  kubernetes.podspec-tolerations: enabled
