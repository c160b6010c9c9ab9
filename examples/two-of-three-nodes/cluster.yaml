# Two nodes for the app, and one for everything else.
apiVersion: v1
kind: Node
metadata:
  name: node-1
  labels: { kubernetes.io/hostname: node-1, role: app }
status:
  allocatable: { cpu: 4, memory: 16Gi, pods: 110 }
---
apiVersion: v1
kind: Node
metadata:
  name: node-2
  labels: { kubernetes.io/hostname: node-2, role: app }
status:
  allocatable: { cpu: 4, memory: 16Gi, pods: 110 }
---
apiVersion: v1
kind: Node
metadata:
  name: node-3
  labels: { kubernetes.io/hostname: node-3, role: addons }
status:
  allocatable: { cpu: 4, memory: 16Gi, pods: 110 }
