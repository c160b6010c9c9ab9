# Each node is a domain of its own.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: api
spec:
  replicas: 3
  selector:
    matchLabels: { app: api }
  template:
    metadata:
      labels: { app: api }
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: DoNotSchedule
          nodeTaintsPolicy: Honor # a node that is being drained does not count
          matchLabelKeys: [pod-template-hash] # nor do the pods that a rollout is replacing
          labelSelector:
            matchLabels: { app: api }
      containers:
        - name: api
          image: example.com/api:1.4
          resources:
            requests: { cpu: 500m, memory: 512Mi }
