# One large pod on each node. No HPA can scale it, and its pods never make the autoscaler add a node.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: web
spec:
  selector:
    matchLabels: { app: web }
  template:
    metadata:
      labels: { app: web }
    spec:
      containers:
        - name: web
          image: example.com/web:1.4
          resources:
            requests: { cpu: 3, memory: 3Gi }
