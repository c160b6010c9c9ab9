# A Service that says where it runs. Knative accepts that only with its feature flags on.
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: thumbnails
spec:
  template:
    spec:
      nodeSelector: { capacity: spot }
      tolerations:
        - { key: spot, operator: Exists }
      containers:
        - image: example.com/thumbnails:1.4
          resources:
            requests: { cpu: 500m, memory: 256Mi }
