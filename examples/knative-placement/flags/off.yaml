# Knative's features as it is installed.
apiVersion: v1
kind: ConfigMap
metadata:
  name: config-features
  namespace: knative-serving
data: {}
