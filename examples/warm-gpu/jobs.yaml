# A 15-minute Job each hour, and once a second one 3 minutes behind it.
apiVersion: stowage.dev/v1alpha1
kind: Scenario
metadata:
  name: jobs
spec:
  pods:
    - runFor: 15m
  steps:
    - at: 30m
      every: 1h
      count: 4
      apply:
        apiVersion: batch/v1
        kind: Job
        metadata: { name: render }
        spec: &render
          template:
            spec:
              restartPolicy: Never
              tolerations:
                - { key: nvidia.com/gpu, operator: Exists }
              containers:
                - name: render
                  image: example.com/render:1.4
                  resources:
                    limits: { nvidia.com/gpu: 1 }
    - at: 2h33m
      apply: { apiVersion: batch/v1, kind: Job, metadata: { name: rush }, spec: *render }
  until: 4h30m
