/** What a managed service does in its own way. */
export interface Provider {
  readonly title: string;
}

export const PROVIDERS = { none: { title: 'Kubernetes' } } satisfies Record<string, Provider>;
