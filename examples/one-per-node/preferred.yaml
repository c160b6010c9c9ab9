# The same service with the preferred kind of anti-affinity, which is only a score.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 2
  selector:
    matchLabels: { app: web }
  template:
    metadata:
      labels: { app: web }
    spec:
      nodeSelector: { pool: web }
      tolerations:
        - { key: dedicated, value: web, effect: NoSchedule }
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: { app: web }
      containers:
        - name: web
          image: example.com/web:1.4
          resources:
            requests: { cpu: 500m, memory: 512Mi }
---
apiVersion: v1
kind: Node
metadata:
  name: node-1
  labels: { kubernetes.io/hostname: node-1, pool: web }
spec:
  taints:
    - { key: dedicated, value: web, effect: NoSchedule }
status:
  allocatable: { cpu: 4, memory: 16Gi, pods: 110 }
---
apiVersion: v1
kind: Node
metadata:
  name: node-2
  labels: { kubernetes.io/hostname: node-2, pool: web }
spec:
  taints:
    - { key: dedicated, value: web, effect: NoSchedule }
status:
  allocatable: { cpu: 4, memory: 16Gi, pods: 110 }
