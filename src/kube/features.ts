export interface Version {
  readonly minor: number;
  readonly patch?: number;
}

export const DEFAULT_VERSION: Version = { minor: 34, patch: 3 };

/** What one version of Kubernetes does under its default settings, where the versions differ. */
export interface Features {
  readonly version: Version;
}

export function featuresOf(version: Version): Features {
  return { version };
}
