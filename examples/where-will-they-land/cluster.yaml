# Four unequal nodes.
apiVersion: v1
kind: Node
metadata:
  name: large
  labels: { kubernetes.io/hostname: large }
status:
  allocatable: { cpu: 16, memory: 64Gi, pods: 110 }
---
apiVersion: v1
kind: Node
metadata:
  name: medium
  labels: { kubernetes.io/hostname: medium }
status:
  allocatable: { cpu: 8, memory: 32Gi, pods: 110 }
---
apiVersion: v1
kind: Node
metadata:
  name: small
  labels: { kubernetes.io/hostname: small }
status:
  allocatable: { cpu: 4, memory: 8Gi, pods: 110 }
---
apiVersion: v1
kind: Node
metadata:
  name: tiny
  labels: { kubernetes.io/hostname: tiny }
status:
  allocatable: { cpu: 1, memory: 2Gi, pods: 110 }
