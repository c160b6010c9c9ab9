import { minBy } from '../collections/lists.ts';
import {
  DEFAULT_VERSION,
  type Features,
  featuresOf,
  isModelled,
  NEWEST_MINOR,
  OLDEST_MINOR,
  parseVersion,
  type Version,
} from './features.ts';
import type { Inputs } from './inputs.ts';
import { PROVIDERS, type Provider } from './providers.ts';
import type { Node, NodePool } from './types/index.ts';

/**
 * All that differs from one cluster to the next and is in none of its objects. It is chosen once, and code reads it from
 * the `View`. Ask for a fact, as in `view.platform.features.queueingHints`, never for a provider's name or a version.
 */
export interface Platform {
  readonly provider: Provider;
  readonly features: Features;
}

export const DEFAULT_PLATFORM: Platform = { provider: PROVIDERS.none, features: featuresOf(DEFAULT_VERSION) };

/** The provider whose marks the cluster's version, its nodes or its NodePools bear. */
function providerOf({ existing, applied, serverVersion }: Inputs): Provider {
  const marked = Object.values(PROVIDERS);
  const bearing = (version = '', labels: readonly string[] = []): Provider | undefined =>
    marked.find(
      ({ versionMark, nodeLabel }) => versionMark?.test(version) || labels.some((key) => nodeLabel?.test(key)),
    );
  let provider = bearing(serverVersion);
  for (const objects of [existing, applied]) {
    for (const object of objects) {
      if (provider) return provider;
      if (object.kind === 'Node') {
        provider = bearing(
          (object as Node).status?.nodeInfo?.kubeletVersion,
          Object.keys(object.metadata.labels ?? {}),
        );
      } else if (object.kind === 'NodePool') {
        provider = bearing('', [`${(object as NodePool).spec?.template?.spec?.nodeClassRef?.group}/`]);
      }
    }
  }
  return provider ?? PROVIDERS.none;
}

/** The version that the input tells of. `kubectl get` output has only the kubelets', and none is newer than its API server. */
export function statedVersion({ kubernetesVersion, serverVersion, existing, applied }: Inputs): Version | undefined {
  const given = kubernetesVersion ?? parseVersion(serverVersion);
  if (given) return given;
  const kubelets = [...existing, ...applied].flatMap((object) =>
    object.kind === 'Node' ? (parseVersion((object as Node).status?.nodeInfo?.kubeletVersion) ?? []) : [],
  );
  return minBy(kubelets, ({ minor, patch = 0 }) => -(minor * 1000 + patch));
}

/** The stated version, or the nearest that is modelled. */
export function versionOf(inputs: Inputs): Version {
  const version = statedVersion(inputs) ?? DEFAULT_VERSION;
  return isModelled(version) ? version : { minor: version.minor < OLDEST_MINOR ? OLDEST_MINOR : NEWEST_MINOR };
}

export function platformOf(inputs: Inputs): Platform {
  return {
    provider: inputs.provider ? PROVIDERS[inputs.provider] : providerOf(inputs),
    features: featuresOf(versionOf(inputs)),
  };
}
