apiVersion: stowage.dev/v1alpha1
kind: NodeGroup
metadata:
  name: node
spec:
  size: 3
  zones: [a, b, c]
