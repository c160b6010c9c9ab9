import { sumOf } from '../../collections/lists.ts';
import { listed } from '../../collections/words.ts';
import { RETIRED_ANNOTATIONS, whyUnprotected } from '../../drills/observing/annotations.ts';
import type { Path } from '../../kube/json.ts';
import { isKind } from '../../kube/kinds.ts';
import { amountOf, formatAmount } from '../../kube/quantity.ts';
import type { NodePool } from '../../kube/types/index.ts';
import type { Widening } from '../../simulator/autoscaling/autoscaler.ts';
import { DO_NOT_DISRUPT } from '../../simulator/autoscaling/karpenter/blockers.ts';
import { describeRequirement } from '../../simulator/autoscaling/karpenter/requirements.ts';
import { nodeOutlook } from '../../simulator/autoscaling/outlook.ts';
import { groupNameOf } from '../../simulator/node-groups/nodes.ts';
import { podTemplateOf } from '../../workloads/index.ts';
import { PRICE, type Proposal } from '../proposal.ts';
import type { Symptom } from '../symptom.ts';

const REQUIREMENTS: Path = ['spec', 'template', 'spec', 'requirements'];
/** A limit is raised by these factors in turn, and the first that is enough is offered. */
const FACTORS = [1.5, 2, 4];

function widening(symptom: Symptom, pool: NodePool, widenings: readonly Widening[]): Proposal {
  const rules = (pool.spec.template?.spec?.requirements ?? []).flatMap((rule, index) => {
    const change = widenings.find((each) => each.index === index);
    return change ? (change.to ?? []) : rule;
  });
  const words = widenings.map(({ from, to }) =>
    to ? `allow ${describeRequirement(to)}` : `drop ${describeRequirement(from)}`,
  );
  return {
    title: `let the NodePool ${pool.metadata.name} ${listed(words)}`,
    price: PRICE.outlay,
    edits: symptom.setOn(pool, [REQUIREMENTS, rules]),
    tradeOff: "The pool's other pods may get such nodes too.",
  };
}

/** Widens the requirement, or raises the limit, that keeps a NodePool from launching a node for the pod. */
export function* widerPool(symptom: Symptom): Iterable<Proposal> {
  const { trouble, world, view } = symptom;
  if (trouble?.kind !== 'no-room') return;
  for (const { group, widenings, limit = '' } of nodeOutlook(world, trouble.pod)) {
    const pool = view.get('NodePool', group);
    const bound = pool?.spec.limits?.[limit];
    if (pool && widenings) yield widening(symptom, pool, widenings);
    if (!pool || bound === undefined) continue;
    // A limit that was lowered takes no node away, so the pool may be far past it.
    const nodes = view.list('Node').filter((node) => groupNameOf(node) === group);
    const used = sumOf(nodes, ({ status }) => amountOf(limit, status?.capacity?.[limit] ?? 0));
    for (const [rank, factor] of FACTORS.entries()) {
      const raised = formatAmount(limit, Math.ceil(Math.max(amountOf(limit, bound), used) * factor));
      yield {
        title: `raise the ${limit} limit of the NodePool ${group} to ${raised}`,
        price: PRICE.outlay + rank / 10,
        edits: symptom.setOn(pool, [['spec', 'limits', limit], raised]),
        setting: `limit ${group} ${limit}`,
        isFallback: rank > 0,
      };
    }
  }
}

/** Lets a pool's drifted nodes be replaced, past a budget of no nodes or a pod that must not be disrupted. */
export function* freeDrift(symptom: Symptom): Iterable<Proposal> {
  if (!symptom.is('upgrade-stuck')) return;
  const { subject, related = [] } = symptom.observation;
  for (const identity of [subject, ...related]) {
    const pool = symptom.view.find(identity);
    if (!pool || !isKind(pool, 'NodePool')) continue;
    const { name } = pool.metadata;
    if (identity !== subject) {
      yield {
        title: `give the NodePool ${name} a terminationGracePeriod of 1h`,
        price: PRICE.loosening,
        edits: symptom.setOn(pool, [['spec', 'template', 'spec', 'terminationGracePeriod'], '1h']),
        tradeOff: 'After an hour of a drain, Karpenter deletes any pod of the pool.',
      };
      yield {
        title: `take ${DO_NOT_DISRUPT} off its pods`,
        price: PRICE.loosening + 1,
        edits: symptom.setOnPods(['metadata', 'annotations', DO_NOT_DISRUPT], undefined),
        tradeOff: 'Karpenter may then also move them to consolidate nodes.',
      };
      continue;
    }
    const closed = (pool.spec.disruption?.budgets ?? []).flatMap(({ nodes, reasons }, i) =>
      /^0%?$/.test(nodes) && (reasons?.includes('Drifted') ?? true)
        ? [[['spec', 'disruption', 'budgets', i, 'nodes'], '1'] as const]
        : [],
    );
    yield {
      title: `let the budgets of the NodePool ${name} disrupt one node at a time`,
      price: PRICE.loosening,
      edits: symptom.setOn(pool, ...closed),
    };
  }
}

/** Writes the annotation that Karpenter reads, where one was meant or would end an outage. */
export function* doNotDisrupt(symptom: Symptom): Iterable<Proposal> {
  const { workload, world, view } = symptom;
  const isMeant = symptom.is('ineffective-constraint') && workload && whyUnprotected(world, workload) !== undefined;
  if (!isMeant && !(symptom.is('scale-down-outage') && view.list('NodeGroup').some(({ status }) => status?.karpenter)))
    return;
  const present = (workload && podTemplateOf(workload))?.metadata?.annotations ?? {};
  const retired = RETIRED_ANNOTATIONS.filter((key) => key in present);
  const annotate = (key: string, value?: string): Proposal['edits'] =>
    symptom.setOnPods(['metadata', 'annotations', key], value);
  yield {
    title: `annotate its pods ${DO_NOT_DISRUPT}: "true"`,
    price: isMeant ? PRICE.slip : PRICE.outlay + 1,
    edits: [...annotate(DO_NOT_DISRUPT, 'true'), ...retired.flatMap((key) => annotate(key))],
    tradeOff: 'Karpenter then neither consolidates its node nor replaces it for drift.',
    setting: 'safe-to-evict',
  };
}
