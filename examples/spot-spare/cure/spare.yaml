# Room for one more web pod, which takes a fourth spot node.
apiVersion: stowage.dev/v1alpha1
kind: Headroom
metadata:
  name: spare
spec:
  nodeSelector: { capacity: spot }
  slots:
    count: 1
    requests: { cpu: 3, memory: 4Gi }
