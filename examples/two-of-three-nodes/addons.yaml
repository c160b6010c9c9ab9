# Other people's charts, which we would rather not edit.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ingress
  namespace: addons
spec:
  replicas: 2
  selector:
    matchLabels: { app: ingress }
  template:
    metadata:
      labels: { app: ingress }
    spec:
      containers:
        - name: ingress
          image: example.com/ingress:1.4
          resources:
            requests: { cpu: 500m, memory: 512Mi }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: dashboard
  namespace: addons
spec:
  replicas: 1
  selector:
    matchLabels: { app: dashboard }
  template:
    metadata:
      labels: { app: dashboard }
    spec:
      containers:
        - name: dashboard
          image: example.com/dashboard:1.4
          resources:
            requests: { cpu: 500m, memory: 512Mi }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: metrics
  namespace: addons
spec:
  replicas: 1
  selector:
    matchLabels: { app: metrics }
  template:
    metadata:
      labels: { app: metrics }
    spec:
      containers:
        - name: metrics
          image: example.com/metrics:1.4
          resources:
            requests: { cpu: 1, memory: 2Gi }
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: logs
  namespace: addons
spec:
  selector:
    matchLabels: { app: logs }
  template:
    metadata:
      labels: { app: logs }
    spec:
      containers:
        - name: logs
          image: example.com/logs:1.4
          resources:
            requests: { cpu: 100m, memory: 128Mi }
