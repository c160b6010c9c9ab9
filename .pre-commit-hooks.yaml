- id: stowage
  name: stowage check
  description: Finds stuck rollouts, blocked drains and Pending pods in Kubernetes manifests
  language: node
  entry: stowage check
  # A change to one file can break a workload in another, so the changed files only start the hook, and it
  # checks each environment of all that `args` name. Keep an -f or a -k in yours: without one, it checks your cluster.
  args: [-f, ., -R]
  pass_filenames: false
  files: (\.(ya?ml|json|tpl|tgz|env)|Chart\.lock|Kustomization)$
