# Our own manifest, which says where it runs.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
spec:
  replicas: 2
  selector:
    matchLabels: { app: shop }
  template:
    metadata:
      labels: { app: shop }
    spec:
      nodeSelector: { role: app }
      containers:
        - name: shop
          image: example.com/shop:1.4
          resources:
            requests: { cpu: 500m, memory: 512Mi }
