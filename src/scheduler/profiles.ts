import type { View } from '../control/view.ts';
import type { ExtensionPoint, PluginArgs, PluginSet, ProfileConfiguration } from './configuration.ts';
import type { Plugin } from './framework.ts';
import { PLUGINS } from './plugins/index.ts';

export const DEFAULT_SCHEDULER = 'default-scheduler';

export interface Profile {
  /** Tells this profile's cached results from those of any other. */
  readonly id: string;
  readonly filters: readonly Plugin[];
  readonly scorers: readonly { readonly plugin: Plugin; readonly weight: number }[];
  readonly args: PluginArgs;
  readonly honoursGates: boolean;
  readonly preempts: boolean;
  /** DynamicResources adds its words to every failure message, also of a pod that claims no device. */
  readonly hasDynamicResources: boolean;
}

type Entry = NonNullable<PluginSet['enabled']>[number];

/** Every default plugin, in kube-scheduler's order. */
export const DEFAULT_PLUGINS: readonly Entry[] = [
  { name: 'SchedulingGates' },
  { name: 'PrioritySort' },
  ...PLUGINS.map(({ name, weight }) => ({ name, weight })),
  { name: 'DefaultPreemption' },
  { name: 'DefaultBinder' },
];

function remaining(entries: readonly Entry[], { disabled = [] }: PluginSet): Entry[] {
  return entries.filter((entry) => !disabled.some(({ name }) => name === '*' || name === entry.name));
}

function named(entries: readonly Entry[], name: string): Entry | undefined {
  return entries.find((entry) => entry.name === name);
}

/** A default plugin that is named again keeps its place and takes the new weight. */
function multiPoint(set: PluginSet = {}): Entry[] {
  const { enabled = [] } = set;
  const defaults = remaining(DEFAULT_PLUGINS, set);
  return [
    ...defaults.map((entry) => named(enabled, entry.name) ?? entry),
    ...enabled.filter(({ name }) => !named(defaults, name)),
  ];
}

/** Plugins named at the extension point itself run first, unless they are new there. */
function enabledAt({ plugins = {} }: ProfileConfiguration, point: ExtensionPoint): Entry[] {
  const set = plugins[point] ?? {};
  const { enabled = [] } = set;
  const inherited = remaining(multiPoint(plugins.multiPoint), set);
  return [
    ...enabled.filter(({ name }) => named(inherited, name)),
    ...inherited.filter(({ name }) => !named(enabled, name)),
    ...enabled.filter(({ name }) => !named(inherited, name)),
  ];
}

const PREPARATIONS: readonly { point: ExtensionPoint; after: ExtensionPoint; plugins: readonly string[] }[] = [
  {
    point: 'filter',
    after: 'preFilter',
    plugins: ['NodePorts', 'NodeResourcesFit', 'VolumeBinding', 'PodTopologySpread', 'InterPodAffinity'],
  },
  { point: 'score', after: 'preScore', plugins: ['TaintToleration', 'PodTopologySpread', 'InterPodAffinity'] },
];

/** Plugins that run without the step that prepares them, which makes kube-scheduler fail the pod with an error. */
export function unpreparedPlugins(
  configuration: ProfileConfiguration,
): { name: string; point: string; after: string }[] {
  return PREPARATIONS.flatMap(({ point, after, plugins }) =>
    plugins
      .filter((name) => named(enabledAt(configuration, point), name) && !named(enabledAt(configuration, after), name))
      .map((name) => ({ name, point, after })),
  );
}

let profilesMade = 0;

function profileOf(configuration: ProfileConfiguration): Profile {
  const pluginsAt = (point: ExtensionPoint): Profile['scorers'] =>
    enabledAt(configuration, point).flatMap(({ name, weight }) => {
      const plugin = PLUGINS.find((known) => known.name === name);
      return plugin ? { plugin, weight: weight || 1 } : [];
    });
  const has = (point: ExtensionPoint, name: string): boolean =>
    named(enabledAt(configuration, point), name) !== undefined;
  return {
    id: String(profilesMade++),
    filters: pluginsAt('filter').flatMap(({ plugin }) => (plugin.preFilter ? plugin : [])),
    scorers: pluginsAt('score').filter(({ plugin }) => plugin.preScore),
    args: Object.fromEntries((configuration.pluginConfig ?? []).map(({ name, args }) => [name, args])),
    honoursGates: has('preEnqueue', 'SchedulingGates'),
    preempts: has('postFilter', 'DefaultPreemption'),
    hasDynamicResources: has('postFilter', 'DynamicResources'),
  };
}

export const DEFAULT_PROFILE: Profile = profileOf({});

/** By scheduler name. A configuration that leaves the default scheduler out is taken to run beside it. */
export function profilesIn(view: View): ReadonlyMap<string, Profile> {
  const profiles = new Map([[DEFAULT_SCHEDULER, DEFAULT_PROFILE]]);
  for (const configuration of view.list('KubeSchedulerConfiguration').flatMap((each) => each.profiles ?? [])) {
    profiles.set(configuration.schedulerName ?? DEFAULT_SCHEDULER, profileOf(configuration));
  }
  return profiles;
}
