import { amountOf, formatAmount } from '../../kube/quantity.ts';
import type { Labels, ResourceList } from '../../kube/types/index.ts';
import type { InstanceTypeObject } from './instance-type-schema.ts';

export const TYPE_LABEL = 'node.kubernetes.io/instance-type';
export const ARCH_LABEL = 'kubernetes.io/arch';
export const CAPACITY_TYPE_LABEL = 'karpenter.sh/capacity-type';
export const GPU = 'nvidia.com/gpu';
export const GIB = 2 ** 30;

/** Resources by name, in the units of `amountOf`. */
export type Amounts = ReadonlyMap<string, number>;

/** One way to get a machine. */
export interface Offering {
  readonly capacityType: string;
  /** Every zone, if absent. */
  readonly zone?: string;
  /** For an hour. Absent if it is not known. */
  readonly price?: number;
}

export interface InstanceType {
  readonly name: string;
  /** Those that come with the machine. */
  readonly labels: Labels;
  readonly allocatable: Amounts;
  readonly capacity: Amounts;
  readonly offerings: readonly Offering[];
  /** Nothing in the input shows that the cloud has such a machine. */
  readonly assumed?: boolean;
  /** Only its size is known, so it may have any label that a pool or a pod asks of a machine. */
  readonly hasAnyLabels?: boolean;
}

export const UNPRICED: readonly Offering[] = [{ capacityType: 'spot' }, { capacityType: 'on-demand' }];

export function amountsOf(list: ResourceList = {}): Map<string, number> {
  return new Map(Object.entries(list).map(([name, quantity]) => [name, amountOf(name, quantity)]));
}

export function resourceListOf(amounts: Amounts): ResourceList {
  return Object.fromEntries([...amounts].map(([name, amount]) => [name, formatAmount(name, amount)]));
}

/** A machine of which only the nominal size is known. The shares that are left for pods are typical of the clouds. */
export function assumedType(name: string, cpus: number, gibibytes: number, gpus = 0): InstanceType {
  const devices: ResourceList = gpus > 0 ? { [GPU]: gpus } : {};
  const common = { pods: 110, 'ephemeral-storage': '100Gi', ...devices };
  return {
    name,
    labels: {},
    allocatable: amountsOf({ cpu: `${cpus * 990 - 60}m`, memory: `${Math.floor(gibibytes * 850)}Mi`, ...common }),
    capacity: amountsOf({ cpu: cpus, memory: `${gibibytes}Gi`, ...devices }),
    offerings: UNPRICED,
    assumed: true,
    hasAnyLabels: true,
  };
}

/** Azure's and Google's names tell the CPUs, and the family tells the memory: `Standard_E8s_v5`, `n2-highmem-8`. */
export function typeFromName(name: string): InstanceType | undefined {
  const match = /^Standard_([A-Z])[A-Z]*(\d+)|^[a-z]\w+-(standard|highmem|highcpu)-(\d+)$/.exec(name);
  if (!match) return undefined;
  const [family = '', cpus] = [match[1] ?? match[3], Number(match[2] ?? match[4])];
  const gibibytesForEach: Record<string, number> = { E: 8, M: 8, N: 7, F: 2, highmem: 8, highcpu: 1 };
  const type = assumedType(name, cpus, cpus * (gibibytesForEach[family] ?? 4), family === 'N' ? 1 : 0);
  return { ...type, labels: { [TYPE_LABEL]: name } };
}

/** The user's own type, laid over what else is known of the type of that name. */
export function describedType({ metadata: { name }, spec }: InstanceTypeObject, base?: InstanceType): InstanceType {
  const allocatable = amountsOf(spec.allocatable);
  return {
    name,
    labels: { [ARCH_LABEL]: 'amd64', ...base?.labels, ...spec.labels, [TYPE_LABEL]: name },
    allocatable: new Map([['pods', 110], ...(base?.allocatable ?? []), ...allocatable]),
    capacity: new Map([...allocatable, ...(base?.capacity ?? []), ...amountsOf(spec.capacity)]),
    offerings:
      spec.offerings?.map(({ capacityType = 'on-demand', zone, hourlyCost }) => ({
        capacityType,
        zone,
        price: hourlyCost,
      })) ??
      base?.offerings ??
      UNPRICED,
  };
}
