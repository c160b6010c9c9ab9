# Knative labels each pod with its Service's name, so a policy can pick it.
apiVersion: stowage.dev/v1alpha1
kind: PlacementPolicy
metadata:
  name: thumbnails
spec:
  podSelector:
    matchLabels: { serving.knative.dev/service: thumbnails }
  place:
    nodeSelector: { capacity: spot }
    tolerations:
      - { key: spot, operator: Exists }
---
apiVersion: stowage.dev/v1alpha1
kind: PlacementPolicy
metadata:
  name: checkout
spec:
  podSelector:
    matchLabels: { serving.knative.dev/service: checkout }
  place:
    nodeSelector: { capacity: on-demand, kubernetes.io/os: linux }
---
apiVersion: stowage.dev/v1alpha1
kind: PlacementPolicy
metadata:
  name: classify
spec:
  podSelector:
    matchLabels: { serving.knative.dev/service: classify }
  place:
    nodeSelector: { accelerator: t4 }
    tolerations:
      - { key: nvidia.com/gpu, operator: Exists }
---
apiVersion: stowage.dev/v1alpha1
kind: PlacementPolicy
metadata:
  name: invoices
spec:
  podSelector:
    matchLabels: { serving.knative.dev/service: invoices }
  place:
    nodeSelector: { kubernetes.io/os: windows }
    tolerations:
      - { key: os, operator: Exists }
---
apiVersion: stowage.dev/v1alpha1
kind: PlacementPolicy
metadata:
  name: burst
spec:
  podSelector:
    matchLabels: { serving.knative.dev/service: burst }
  place:
    nodeSelector: { type: virtual-kubelet }
    tolerations:
      - { key: virtual-kubelet.io/provider, operator: Exists }
---
apiVersion: stowage.dev/v1alpha1
kind: PlacementPolicy
metadata:
  name: user-code
spec:
  podSelector:
    matchLabels: { serving.knative.dev/service: user-code }
  place:
    runtimeClassName: gvisor
    annotations:
      io.kubernetes.cri.untrusted-workload: 'true' # for a containerd that picks its sandbox by annotation
    failurePolicy: Fail # while the operator is down, no pod is better than one outside the sandbox
