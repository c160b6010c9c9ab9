/** The kinds whose objects tell Flux or Argo CD what to deploy, as `kindOf` names them. */
export const GITOPS_KINDS = {
  fluxKustomization: 'Kustomization.kustomize.toolkit.fluxcd.io',
  helmRelease: 'HelmRelease.helm.toolkit.fluxcd.io',
  application: 'Application.argoproj.io',
  applicationSet: 'ApplicationSet.argoproj.io',
} as const;

const ALL: ReadonlySet<string> = new Set(Object.values(GITOPS_KINDS));

export function isGitOpsKind(kind: string): boolean {
  return ALL.has(kind);
}
