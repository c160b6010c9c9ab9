{{- /*
Helm deletes what an upgrade drops from a release, unless the object in the cluster is marked to be kept. Version 0.1.0
did not mark its CRDs, so those stay in the release for one more upgrade, which marks them.
*/}}
{{- $installed := dig "metadata" "annotations" dict (lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" "placementpolicies.stowage.dev") }}
{{- $isOurs := and (eq (get $installed "meta.helm.sh/release-name") .Release.Name) (eq (get $installed "meta.helm.sh/release-namespace") .Release.Namespace) }}
{{- if or .Values.crds.install (and $isOurs (not (hasKey $installed "helm.sh/resource-policy"))) }}
{{ .Files.Get "files/crds.yaml" }}
{{- end }}
