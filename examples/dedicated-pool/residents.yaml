# What ran here before the merger. These manifests may not change.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
spec:
  replicas: 4
  selector:
    matchLabels: { app: shop }
  template:
    metadata:
      labels: { app: shop }
    spec:
      containers:
        - name: shop
          image: example.com/shop:1.4
          resources:
            requests: { cpu: 500m, memory: 512Mi }
