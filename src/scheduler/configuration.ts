import type * as z from 'zod';
import type { KubeObject } from '../kube/types/index.ts';
import type { PLUGIN_ARGS, schedulerConfigurationSchema } from './configuration-schema.ts';

type Configuration = z.output<typeof schedulerConfigurationSchema>;

export type KubeSchedulerConfiguration = KubeObject & Pick<Configuration, 'profiles' | 'extenders'>;
export type ProfileConfiguration = NonNullable<Configuration['profiles']>[number];
export type ExtensionPoint = keyof NonNullable<ProfileConfiguration['plugins']>;
export type PluginSet = NonNullable<NonNullable<ProfileConfiguration['plugins']>[ExtensionPoint]>;

/** A profile's `pluginConfig`, by plugin name. */
export type PluginArgs = { [Name in keyof typeof PLUGIN_ARGS]?: z.output<(typeof PLUGIN_ARGS)[Name]> };
export type ScoringStrategy = NonNullable<NonNullable<PluginArgs['NodeResourcesFit']>['scoringStrategy']>;
export type WeightedResource = NonNullable<ScoringStrategy['resources']>[number];

declare module '../kube/kinds.ts' {
  interface Kinds {
    KubeSchedulerConfiguration: KubeSchedulerConfiguration;
  }
}
