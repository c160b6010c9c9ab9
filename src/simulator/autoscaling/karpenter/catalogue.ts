import { unique } from '../../../collections/lists.ts';
import type { View } from '../../../control/view.ts';
import type { Labels, NodePool, Requirement } from '../../../kube/types/index.ts';
import { AUTO_MODE_PREFIX, ec2Types, KARPENTER_AWS_PREFIX } from '../../node-groups/ec2.ts';
import {
  amountsOf,
  assumedType,
  describedType,
  GIB,
  GPU,
  type InstanceType,
  TYPE_LABEL,
  typeFromName,
  UNPRICED,
} from '../../node-groups/instance-types.ts';
import { DEFAULT_ALLOCATABLE } from '../../node-groups/nodes.ts';
import type { NodeGroup, SeenType } from '../../node-groups/schema.ts';
import { allAllow, byKey } from './requirements.ts';

/** The machines that a pool's cloud has, before the pool's requirements narrow them. */
export interface Catalogue {
  /** `seen` stands for a cloud of which only the pool's own nodes are known. */
  readonly source: 'ec2' | 'auto-mode' | 'described' | 'seen';
  readonly types: readonly InstanceType[];
}

const DISK = 'ephemeral-storage';
/** A node class sets the size of the disk, and is not read. With no node to go by, no pod is refused for its disk. */
const LARGE_DISK = 16_384 * GIB;
const AUTO_MODE_MOST_PODS = 110;
const ASSUMED_CPUS = [2, 4, 8, 16, 32, 48, 64, 96];
/** The labels that tell of the machine, and not of the pool. */
const MACHINE_LABEL = /(^|\.)kubernetes\.io\/(arch|instance-type)$|\/(instance|sku)-|\/machine-family$/;

function awsPrefixOf(view: View, pool: NodePool, seen: readonly SeenType[]): string | undefined {
  const { nodeClassRef, requirements = [] } = pool.spec.template?.spec ?? {};
  const keys = [...requirements.map(({ key }) => key), ...seen.flatMap(({ labels }) => Object.keys(labels))];
  const named = [KARPENTER_AWS_PREFIX, AUTO_MODE_PREFIX].find((prefix) =>
    nodeClassRef?.group
      ? `${nodeClassRef.group}/` === prefix
      : keys.some((key) => key.startsWith(`${prefix}instance-`)),
  );
  const isOnEc2 = nodeClassRef?.kind === 'EC2NodeClass' || (!nodeClassRef?.group && view.platform.provider.hasEc2);
  return named ?? (isOnEc2 ? KARPENTER_AWS_PREFIX : undefined);
}

/** EC2's types, with the disk and the limit on pods that the pool's nodes show their node class to set. */
function ec2TypesLike(seen: readonly SeenType[], prefix: string): InstanceType[] {
  const all = ec2Types(prefix);
  const shown = new Map(seen.map(({ labels, allocatable }) => [labels[TYPE_LABEL], amountsOf(allocatable)]));
  const disk = Math.max(0, ...[...shown.values()].map((amounts) => amounts.get(DISK) ?? 0)) || LARGE_DISK;
  const unusual = [...shown].find(([name = '', amounts]) => {
    const usual = all.get(name)?.allocatable.get('pods');
    return usual !== undefined && usual < (amounts.get('pods') ?? 0);
  });
  const isAutoMode = prefix === AUTO_MODE_PREFIX;
  const isOffered = ({ labels }: InstanceType): boolean =>
    !isAutoMode ||
    (labels[`${prefix}instance-cpu`] !== '1' && !/^(nano|micro|small)$/.test(labels[`${prefix}instance-size`] ?? ''));
  return [...all.values()].filter(isOffered).map((type) => {
    const usual = Math.min(
      type.allocatable.get('pods') ?? 0,
      isAutoMode ? AUTO_MODE_MOST_PODS : Number.POSITIVE_INFINITY,
    );
    const allocatable = new Map(type.allocatable).set(DISK, disk).set('pods', unusual?.[1].get('pods') ?? usual);
    for (const [name, amount] of shown.get(type.name) ?? []) allocatable.set(name, amount);
    return { ...type, allocatable };
  });
}

function seenType({ labels, allocatable, capacity }: SeenType, index: number): InstanceType {
  return {
    name: labels[TYPE_LABEL] ?? `type-${index + 1}`,
    labels: Object.fromEntries(Object.entries(labels).filter(([key]) => MACHINE_LABEL.test(key))),
    allocatable: amountsOf(allocatable),
    capacity: amountsOf(capacity ?? allocatable),
    offerings: UNPRICED,
  };
}

/** Machines of the usual sizes, each labelled with its size under the keys by which the pool's requirements bound it. */
function assumedTypes(pool: NodePool, rules: ReadonlyMap<string, Requirement[]>): InstanceType[] {
  const keysEnding = (ending: string): string[] => [...rules.keys()].filter((key) => key.endsWith(ending));
  const families = keysEnding('-family').flatMap((key) => rules.get(key) ?? []);
  const hasGpus = allAllow(families, 'N') || pool.spec.limits?.[GPU] !== undefined;
  const named = keysEnding('-cpu').flatMap(
    (key) => rules.get(key)?.flatMap(({ values = [] }) => values.map(Number)) ?? [],
  );
  return unique([...ASSUMED_CPUS, ...named.filter((cpus) => cpus >= 1)]).flatMap((cpus) =>
    [[2], [4], [8], ...(hasGpus ? [[8, Math.ceil(cpus / 12)]] : [])].map(([ratio = 0, gpus]) => {
      const labels: Labels = {};
      for (const key of keysEnding('-cpu')) labels[key] = String(cpus);
      for (const key of keysEnding('-memory')) labels[key] = String(cpus * ratio * 1024);
      return { ...assumedType(`${cpus}-cpu-${cpus * ratio}Gi${gpus ? '-gpu' : ''}`, cpus, cpus * ratio, gpus), labels };
    }),
  );
}

function typesOfOtherCloud(pool: NodePool, seen: readonly InstanceType[]): InstanceType[] {
  const rules = byKey(pool.spec.template?.spec?.requirements ?? []);
  const named = rules.get(TYPE_LABEL)?.find(({ operator }) => operator === 'In')?.values;
  const unseen = named?.filter((name) => !seen.some((type) => type.name === name)).map(typeFromName);
  const isSpeltOut = unseen?.every((type): type is InstanceType => type !== undefined);
  return [...seen, ...(isSpeltOut ? (unseen as InstanceType[]) : assumedTypes(pool, rules))];
}

export function catalogueOf(view: View, { metadata, spec, status }: NodeGroup, pool: NodePool): Catalogue {
  if (!status?.sizedToFit) {
    const allocatable = amountsOf({ ...DEFAULT_ALLOCATABLE, ...spec.allocatable });
    const type = { name: metadata.name, labels: {}, allocatable, capacity: allocatable, offerings: UNPRICED };
    return { source: 'described', types: [{ ...type, hasAnyLabels: true }] };
  }
  const { seenTypes = [] } = status;
  // Without the NodePool, nothing says which of EC2's types it allows.
  const prefix = view.get('NodePool', metadata.name) && awsPrefixOf(view, pool, seenTypes);
  const own = view.list('InstanceType');
  const seen = seenTypes.map(seenType);
  const given = prefix ? ec2TypesLike(seenTypes, prefix) : own.length > 0 ? seen : typesOfOtherCloud(pool, seen);
  const types = new Map(given.map((type) => [type.name, type]));
  for (const object of own) types.set(object.metadata.name, describedType(object, types.get(object.metadata.name)));
  const aws = prefix === AUTO_MODE_PREFIX ? 'auto-mode' : 'ec2';
  return { source: prefix ? aws : own.length > 0 ? 'described' : 'seen', types: [...types.values()] };
}

/** The labels of a seen node that a new node of any type would have too. */
export function poolLabelsOf({ labels }: SeenType): Labels {
  return Object.fromEntries(Object.entries(labels).filter(([key]) => !MACHINE_LABEL.test(key)));
}
