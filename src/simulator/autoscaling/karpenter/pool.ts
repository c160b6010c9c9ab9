import { cache } from '../../../collections/cache.ts';
import { memoize, unique } from '../../../collections/lists.ts';
import { withPodDefaults } from '../../../control/admission/pod-defaults.ts';
import type { View } from '../../../control/view.ts';
import { HOSTNAME_LABEL, REGION_LABEL, ZONE_LABEL, zoneOf } from '../../../kube/nodes.ts';
import { podRequests } from '../../../kube/requests.ts';
import { labelValue, requirementsOf } from '../../../kube/selectors.ts';
import { isTolerated } from '../../../kube/taints.ts';
import type { Labels, NodePool, PodSpec, Requirement, Taint } from '../../../kube/types/index.ts';
import { KARPENTER_LABEL } from '../../node-groups/inference.ts';
import {
  type Amounts,
  ARCH_LABEL,
  CAPACITY_TYPE_LABEL,
  type InstanceType,
  type Offering,
} from '../../node-groups/instance-types.ts';
import { autoscaledGroups, GROUP_LABEL } from '../../node-groups/nodes.ts';
import type { NodeGroup } from '../../node-groups/schema.ts';
import { type Catalogue, catalogueOf, poolLabelsOf } from './catalogue.ts';
import type { Relaxation } from './preferences.ts';
import { allAllow, byKey, canonicalKey, isOneOf, OS_LABEL, termsOf, textOf, valuesFor } from './requirements.ts';

type Offerer = (type: InstanceType) => readonly Offering[];

/** The labels that come with an offering, and not with a type. */
export const PLACES = [ZONE_LABEL, CAPACITY_TYPE_LABEL];
const MADE_UP_ZONES = ['zone-a', 'zone-b', 'zone-c'];
/** Labels that come with the machine or its place, so that a pod may ask for them though the pool does not name them. */
const WELL_KNOWN = /^(kubernetes\.io\/arch$|topology\.|node\.kubernetes\.io\/)/;
const OF_THE_CLOUD: Record<Catalogue['source'], RegExp> = {
  ec2: /^karpenter\.k8s\.aws\//,
  'auto-mode': /^eks\.amazonaws\.com\/(instance-|nodeclass$)/,
  described: /^karpenter\.(?!sh\/)|\.azure\.com\/|^eks\.amazonaws\.com\/instance-/,
  seen: /^karpenter\.(?!sh\/)|\.azure\.com\//,
};

const labelKeysOf = memoize(({ types }: Catalogue) => {
  const keys = new Set<string>();
  for (const { labels } of types) for (const key in labels) keys.add(key);
  return keys;
});

const zonesOf = memoize(({ types }: Catalogue) => {
  const zones = new Set<string | undefined>();
  for (const { offerings } of types) for (const { zone } of offerings) zones.add(zone);
  return zones;
});

const answers = cache<Pool, string, ReadonlySet<InstanceType>>();
/** By which of the DaemonSets run on a machine. */
const overheadsOf = cache<Pool, string, Amounts>();

export function sum(a: Amounts, b: Amounts): Amounts {
  const total = new Map(a);
  for (const [name, amount] of b) total.set(name, (total.get(name) ?? 0) + amount);
  return total;
}

export function demandOf(spec: PodSpec): Amounts {
  return new Map(podRequests(spec)).set('pods', 1);
}

/** A NodePool, with all that follows from its cloud, its NodeGroup and the cluster's DaemonSets worked out. */
export class Pool {
  /** The template's requirements, and its labels as requirements. */
  readonly requirements: readonly Requirement[];
  readonly taints: readonly Taint[];
  /** The types that the requirements allow. */
  readonly types: readonly InstanceType[];
  private readonly usual: ReadonlyMap<string, readonly string[]>;
  private readonly typeKeys: ReadonlySet<string>;
  private readonly daemons: { demand: Amounts; runsOn: (type: InstanceType) => boolean }[];
  private readonly offerers = new Map<string, Offerer>();
  private readonly overheads = new Map<InstanceType, Amounts>();

  constructor(
    view: View,
    readonly group: NodeGroup,
    readonly object: NodePool,
    readonly catalogue: Catalogue = catalogueOf(view, group, object),
  ) {
    const { spec, status } = group;
    const template = object.spec.template?.spec;
    this.typeKeys = labelKeysOf(catalogue);
    const isOwn = status?.inferred === false;
    const labels: Labels = {
      ...(this.catalogue.source === 'auto-mode' && { 'eks.amazonaws.com/compute-type': 'auto' }),
      'karpenter.sh/registered': 'true',
      'karpenter.sh/initialized': 'true',
      ...object.spec.template?.metadata?.labels,
      ...spec.labels,
      [KARPENTER_LABEL]: this.name,
      [GROUP_LABEL]: this.name,
    };
    const stated = [
      ...(template?.requirements ?? []),
      ...requirementsOf({ matchLabels: labels }),
      ...(isOwn && spec.zones ? [isOneOf(ZONE_LABEL, ...spec.zones)] : []),
    ];
    // The image of a node class is for one system, and a pool for Windows has to say so.
    const namesOs = byKey(stated).has(OS_LABEL) || this.typeKeys.has(OS_LABEL);
    this.requirements = namesOs ? stated : [...stated, isOneOf(OS_LABEL, 'linux')];
    this.taints = [...(template?.taints ?? []), ...(isOwn ? (spec.taints ?? []) : [])];
    const named = valuesFor(
      byKey(stated)
        .get(ZONE_LABEL)
        ?.filter(({ operator }) => operator === 'In'),
    );
    const seen = [...(status?.clusterZones ?? view.list('Node').map(zoneOf)), ...zonesOf(catalogue)];
    const [zones = MADE_UP_ZONES] = [named, seen]
      .map((list) => unique(list).filter((zone) => zone !== undefined))
      .filter(({ length }) => length > 0);
    const region = status?.labelsByZone?.[0]?.labels[REGION_LABEL];
    this.usual = new Map([
      [ZONE_LABEL, zones],
      [REGION_LABEL, region ? [region] : []],
      [ARCH_LABEL, ['amd64']],
      [OS_LABEL, ['linux']],
    ]);
    this.types = this.catalogue.types.filter(this.matcher(this.requirements));
    const own = byKey(this.requirements);
    this.daemons = view
      .list('DaemonSet')
      .map((set) => set.spec.template.spec)
      .filter((pod) => !pod.nodeName && !this.repellingTaint(pod))
      .map((pod) => {
        // Only the pool's types are asked about, so its rules about other labels need no second look.
        const related = (term: Requirement[]): Requirement[] =>
          [...byKey(term).keys()].flatMap((key) => own.get(key) ?? []);
        const terms = termsOf(pod).map((term) => this.matcher([...related(term), ...term]));
        return { demand: demandOf(withPodDefaults(pod)), runsOn: (type) => terms.some((matches) => matches(type)) };
      });
  }

  get name(): string {
    return this.group.metadata.name;
  }

  repellingTaint({ tolerations }: PodSpec, countsPreferences = false): Taint | undefined {
    return this.taints.find(
      (taint) => (countsPreferences || taint.effect !== 'PreferNoSchedule') && !isTolerated(taint, tolerations),
    );
  }

  /** Whether the pool says anything of the label, or it is one that every pool may be asked for. */
  knowsLabel(key: string): boolean {
    return (
      key === CAPACITY_TYPE_LABEL ||
      this.typeKeys.has(key) ||
      WELL_KNOWN.test(key) ||
      OF_THE_CLOUD[this.catalogue.source].test(key) ||
      byKey(this.requirements).has(key)
    );
  }

  /** The values that the rules leave a label on a machine of this type. Undefined stands for no label. */
  valuesOf(type: InstanceType, key: string, rules?: readonly Requirement[]): (string | undefined)[] {
    const own = labelValue(type.labels, key);
    const isFree = own === undefined && this.knowsLabel(key) && (type.hasAnyLabels || !this.typeKeys.has(key));
    if (isFree) return valuesFor(rules, this.usual.get(key));
    return allAllow(rules, own) ? [own] : [];
  }

  /** Returns a function that gives the offerings of a type that the rules allow, each with its zone. */
  offerer(rules: readonly Requirement[]): Offerer {
    const keyed = byKey(rules);
    const [zoneRules, capacityRules] = [keyed.get(ZONE_LABEL), keyed.get(CAPACITY_TYPE_LABEL)];
    const question = `${textOf(zoneRules)} ${textOf(capacityRules)}`;
    const offerer = this.offerers.get(question) ?? memoize(this.offererUnder(zoneRules, capacityRules));
    this.offerers.set(question, offerer);
    return offerer;
  }

  private offererUnder(zoneRules?: readonly Requirement[], capacityRules?: readonly Requirement[]): Offerer {
    const zones = valuesFor(zoneRules, this.usual.get(ZONE_LABEL));
    // Reservations cannot be seen, so one is taken to exist only where nothing else would do.
    const [only] = valuesFor(capacityRules, ['spot', 'on-demand']);
    const capacityTypes = new Set(['reserved', 'spot', 'on-demand'].filter((value) => allAllow(capacityRules, value)));
    return ({ offerings }) => {
      const allowed: Offering[] = [];
      for (const offering of offerings) {
        const capacityType =
          only === 'reserved' && offering.capacityType === 'on-demand' ? only : offering.capacityType;
        if (!capacityTypes.has(capacityType)) continue;
        if (offering.zone === undefined)
          for (const zone of zones) allowed.push({ capacityType, zone, price: offering.price });
        else if (allAllow(zoneRules, offering.zone)) allowed.push({ ...offering, capacityType });
      }
      return allowed;
    };
  }

  /** Returns a test of whether a machine of a type can meet all the rules. */
  private matcher(rules: readonly Requirement[]): (type: InstanceType) => boolean {
    const keyed = byKey(rules);
    // Karpenter does not know the name of a node before it is launched, and so takes no rule about it.
    if (keyed.has(HOSTNAME_LABEL)) return () => false;
    const offer = this.offerer(rules);
    // There are a thousand types, and few values of any one label among them.
    const tests = [...keyed]
      .filter(([key]) => !PLACES.includes(key))
      .map(([key, own]) => {
        const known = new Map<string | boolean, boolean>();
        return (type: InstanceType): boolean => {
          const value = labelValue(type.labels, key) ?? Boolean(type.hasAnyLabels);
          if (!known.has(value)) known.set(value, this.valuesOf(type, key, own).length > 0);
          return known.get(value) === true;
        };
      });
    const isPlaced = PLACES.some((key) => keyed.has(key));
    return (type) => tests.every((test) => test(type)) && (isPlaced ? offer(type) : type.offerings).length > 0;
  }

  /** Those of the pool's types that can meet the rules. Pods of one workload ask the same, in every run of every drill. */
  typesMeeting(rules: readonly Requirement[]): ReadonlySet<InstanceType> {
    return answers(this, textOf(rules), () => new Set(this.types.filter(this.furtherMatcher(rules))));
  }

  /** For the pool's own types, which meet its own rules. Those count only where another rule names the same label. */
  private furtherMatcher(rules: readonly Requirement[]): (type: InstanceType) => boolean {
    const named = byKey(rules.filter((rule) => !this.requirements.includes(rule)));
    const isPlaced = PLACES.some((key) => named.has(key));
    const counts = (key: string): boolean => named.has(key) || (isPlaced && PLACES.includes(key));
    return this.matcher(rules.filter(({ key }) => counts(canonicalKey(key))));
  }

  /** Whether any of its machines would do for such a pod alone. One that waits for good asks this at every scan. */
  readonly couldHold = memoize(({ spec, required, preferred, avoidsSoftTaints }: Relaxation): boolean => {
    if (this.repellingTaint(spec, avoidsSoftTaints)) return false;
    const demand = demandOf(spec);
    return [...this.typesMeeting([...this.requirements, ...required, ...preferred])].some((type) =>
      this.holds(type, demand),
    );
  });

  /** Whether a machine of the type has room for this much, beside the pods of the DaemonSets. */
  holds(type: InstanceType, demand: Amounts): boolean {
    let overhead = this.overheads.get(type);
    if (!overhead) {
      const running = this.daemons.map(({ runsOn }) => runsOn(type));
      overhead = overheadsOf(this, running.join(), () =>
        this.daemons.reduce<Amounts>((total, { demand }, i) => (running[i] ? sum(total, demand) : total), new Map()),
      );
      this.overheads.set(type, overhead);
    }
    for (const name of demand.keys()) {
      const amount = demand.get(name) ?? 0;
      if (amount > 0 && amount + (overhead.get(name) ?? 0) > (type.allocatable.get(name) ?? 0)) return false;
    }
    return true;
  }
}

/** Stands in for a NodePool that is not in the input: it makes what its nodes show. */
function poolFromNodes({ metadata, spec, status }: NodeGroup): NodePool {
  const seen = status?.seenTypes ?? [];
  const capacityTypes = unique(seen.map(({ labels }) => labels[CAPACITY_TYPE_LABEL] ?? 'on-demand'));
  const labels = Object.entries(seen[0] ? poolLabelsOf(seen[0]) : {}).filter(
    ([key, value]) => !/zone|hostname|capacity-type/.test(key) && seen.every((other) => other.labels[key] === value),
  );
  const template = {
    metadata: { labels: Object.fromEntries(labels) },
    spec: { requirements: [isOneOf(CAPACITY_TYPE_LABEL, ...capacityTypes)], taints: spec.taints },
  };
  return { apiVersion: 'karpenter.sh/v1', kind: 'NodePool', metadata, spec: { template } };
}

/** Every fork of a world asks for its pools, and working one out takes milliseconds. */
const resolved = new WeakMap<NodeGroup, { readonly sources: readonly unknown[]; readonly pool: Pool }>();

export function poolOf(view: View, group: NodeGroup): Pool {
  const object = view.get('NodePool', group.metadata.name);
  const sources = [object, ...view.list('InstanceType'), ...view.list('DaemonSet').map(({ spec }) => spec.template)];
  const known = resolved.get(group);
  if (known?.sources.length === sources.length && known.sources.every((source, i) => source === sources[i]))
    return known.pool;
  const pool = new Pool(view, group, object ?? poolFromNodes(group));
  resolved.set(group, { sources, pool });
  return pool;
}

export function karpenterPools(view: View): Pool[] {
  return autoscaledGroups(view).flatMap((group) => (group.status?.karpenter ? poolOf(view, group) : []));
}

/** Whether some pool could launch a node whose labels meet the rules. */
export function mayBeLaunched(view: View, rules: readonly Requirement[]): boolean {
  return (
    rules.length > 0 &&
    karpenterPools(view).some((pool) => pool.typesMeeting([...pool.requirements, ...rules]).size > 0)
  );
}
