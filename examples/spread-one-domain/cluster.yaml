# Every node has the same value for "pool".
apiVersion: v1
kind: Node
metadata:
  name: large
  labels: { kubernetes.io/hostname: large, pool: general }
status:
  allocatable: { cpu: 32, memory: 128Gi, pods: 110 }
---
apiVersion: v1
kind: Node
metadata:
  name: small-1
  labels: { kubernetes.io/hostname: small-1, pool: general }
status:
  allocatable: { cpu: 4, memory: 16Gi, pods: 110 }
---
apiVersion: v1
kind: Node
metadata:
  name: small-2
  labels: { kubernetes.io/hostname: small-2, pool: general }
status:
  allocatable: { cpu: 4, memory: 16Gi, pods: 110 }
