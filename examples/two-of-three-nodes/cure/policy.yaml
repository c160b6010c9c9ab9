# Sends the namespace's pods to the third node. DaemonSets' pods are left alone.
apiVersion: stowage.dev/v1alpha1
kind: PlacementPolicy
metadata:
  name: addons
spec:
  namespaceSelector:
    matchLabels: { kubernetes.io/metadata.name: addons }
  place:
    nodeSelector: { role: addons }
