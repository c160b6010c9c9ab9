# One more replica of web, on an on-demand node. Give web's Service a selector that matches both Deployments.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web-base
  annotations:
    stowage.dev/needs: deployment/ingress # it is no use while that is down
spec:
  replicas: 1
  selector:
    matchLabels: { app: web-base }
  template:
    metadata:
      labels: { app: web-base }
    spec:
      nodeSelector: { capacity: on-demand }
      tolerations:
        - { key: on-demand, operator: Exists }
      containers:
        - name: web-base
          image: example.com/web-base:1.4
          resources:
            requests: { cpu: 3, memory: 4Gi }
