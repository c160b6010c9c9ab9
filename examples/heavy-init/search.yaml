# Restoring the disk takes 16 CPUs, and serving it takes 2.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: search
spec:
  replicas: 1
  serviceName: search
  selector:
    matchLabels: { app: search }
  template:
    metadata:
      labels: { app: search }
    spec:
      initContainers:
        - name: restore
          image: example.com/restore:2.0
          resources:
            requests: { cpu: 16, memory: 8Gi }
          volumeMounts:
            - { name: data, mountPath: /data }
      containers:
        - name: search
          image: example.com/search:1.4
          resources:
            requests: { cpu: 2, memory: 4Gi }
          volumeMounts:
            - { name: data, mountPath: /data }
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        storageClassName: zonal
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 500Gi }
