import { DEFAULT_VERSION, type Features, featuresOf } from './features.ts';
import { PROVIDERS, type Provider } from './providers.ts';

/**
 * All that differs from one cluster to the next and is in none of its objects. It is chosen once, and code reads it from
 * the `View`. Ask for a fact, as in `view.platform.features.queueingHints`, never for a provider's name or a version.
 */
export interface Platform {
  readonly provider: Provider;
  readonly features: Features;
}

export const DEFAULT_PLATFORM: Platform = { provider: PROVIDERS.none, features: featuresOf(DEFAULT_VERSION) };
