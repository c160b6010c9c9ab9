# Tells the autoscaler to keep whichever node the pod is on.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: api
spec:
  selector:
    matchLabels: { app: api }
  template:
    metadata:
      labels: { app: api }
      annotations:
        cluster-autoscaler.kubernetes.io/safe-to-evict: 'false'
    spec:
      containers:
        - name: api
          image: example.com/api:1.4
          resources:
            requests: { cpu: 500m, memory: 512Mi }
