# Should run on spot nodes.
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: thumbnails
spec:
  template:
    spec:
      containers:
        - image: example.com/thumbnails:1.4
          resources:
            requests: { cpu: 500m, memory: 256Mi }
---
# Should run on on-demand Linux nodes.
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: checkout
spec:
  template:
    spec:
      containers:
        - image: example.com/checkout:1.4
          resources:
            requests: { cpu: 500m, memory: 256Mi }
---
# Should get a T4, and never an A100.
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: classify
spec:
  template:
    spec:
      containers:
        - image: example.com/classify:1.4
          resources:
            limits: { nvidia.com/gpu: 1 }
---
# A Windows image.
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: invoices
spec:
  template:
    spec:
      containers:
        - image: example.com/invoices:1.4
          resources:
            requests: { cpu: 500m, memory: 256Mi }
---
# Should run on the virtual kubelet.
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: burst
spec:
  template:
    spec:
      containers:
        - image: example.com/burst:1.4
          resources:
            requests: { cpu: 500m, memory: 256Mi }
---
# Runs customers' code, and must be sandboxed.
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: user-code
spec:
  template:
    spec:
      containers:
        - image: example.com/user-code:1.4
          resources:
            requests: { cpu: 500m, memory: 256Mi }
