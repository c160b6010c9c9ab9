# The PodNodeSelector plugin's own annotation. Where that plugin is off, the operator honours it.
apiVersion: v1
kind: Namespace
metadata:
  name: analytics
  annotations:
    scheduler.alpha.kubernetes.io/node-selector: pool=analytics
