# It needs an instruction that the old CPU lacks, and nobody knows that yet.
apiVersion: batch/v1
kind: Job
metadata:
  name: train
spec:
  backoffLimit: 4
  activeDeadlineSeconds: 3600
  template:
    metadata:
      labels: { app: train }
    spec:
      restartPolicy: Never
      containers:
        - name: train
          image: example.com/train:1.4
          resources:
            requests: { cpu: 4, memory: 8Gi }
