# A resident that tolerates every taint, the new one too.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: toolbox
spec:
  replicas: 2
  selector:
    matchLabels: { app: toolbox }
  template:
    metadata:
      labels: { app: toolbox }
    spec:
      tolerations:
        - operator: Exists
      containers:
        - name: toolbox
          image: example.com/toolbox:1.4
          resources:
            requests: { cpu: 500m, memory: 512Mi }
