import { amountOf } from '../../kube/quantity.ts';
import type { Labels } from '../../kube/types/index.ts';
import table from './ec2.generated.json';
import type { InstanceType } from './instance-types.ts';

export const KARPENTER_AWS_PREFIX = 'karpenter.k8s.aws/';
export const AUTO_MODE_PREFIX = 'eks.amazonaws.com/';
/** Spot prices change by the hour. This typical share of the on-demand price keeps their order and their rough size. */
export const SPOT_SHARE = 0.4;

function typeOf(columns: readonly string[], row: string, prefix: string): InstanceType {
  const [name = '', arch = '', ...rest] = row.split('\t');
  const labels: Labels = { 'node.kubernetes.io/instance-type': name, 'kubernetes.io/arch': arch };
  const allocatable = new Map<string, number>();
  let price: number | undefined;
  for (const [i, value] of rest.entries()) {
    const column = columns[i + 2] ?? '';
    if (value === '') continue;
    if (column === 'price') price = Number(value);
    else if (column.startsWith('instance-')) labels[prefix + column] = value;
    else allocatable.set(column, amountOf(column, value));
  }
  const capacity = new Map(allocatable)
    .set('cpu', Number(labels[`${prefix}instance-cpu`]) * 1000)
    .set('memory', Number(labels[`${prefix}instance-memory`]) * 2 ** 20);
  const offerings = [
    { capacityType: 'spot', price: price && price * SPOT_SHARE },
    { capacityType: 'on-demand', price },
  ];
  return { name, labels, allocatable, capacity, offerings };
}

const parsed = new Map<string, ReadonlyMap<string, InstanceType>>();

/** EC2's instance types by name, with labels under this prefix. The table is parsed when it is first asked for. */
export function ec2Types(prefix = KARPENTER_AWS_PREFIX): ReadonlyMap<string, InstanceType> {
  let types = parsed.get(prefix);
  if (!types) {
    const [heading = '', ...rows] = table.rows;
    const columns = heading.split('\t');
    types = new Map(rows.map((row) => typeOf(columns, row, prefix)).map((type) => [type.name, type]));
    parsed.set(prefix, types);
  }
  return types;
}
