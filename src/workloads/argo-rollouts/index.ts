import { minBy, sumOf } from '../../collections/lists.ts';
import type { View } from '../../control/view.ts';
import type { FieldChange } from '../../kube/edits.ts';
import { selects } from '../../kube/selectors.ts';
import type { KubeObject, ReplicaSet } from '../../kube/types/index.ts';
import { REPLICAS, SELECTOR, showLimit, TEMPLATE, withReplicasAt, withTemplateAt } from '../common.ts';
import type { CustomResource, Objection, Setting } from '../custom-resource.ts';
import { sizeOf } from '../deployment/plan.ts';
import { below, missing } from '../pod-fields.ts';
import type { RolloutLimits, WorkloadKind } from '../workload-kind.ts';
import { rolloutController } from './controller.ts';
import { HASH_LABEL, referencedBy } from './revisions.ts';
import { isBasicCanary, limitsOf } from './stages.ts';
import type { ArgoRollout } from './types.ts';

const CANARY = ['spec', 'strategy', 'canary'];
const COMMON_STRATEGY = {
  maxUnavailable: 'intOrString',
  scaleDownDelaySeconds: 'int32',
  antiAffinity: {
    requiredDuringSchedulingIgnoredDuringExecution: {},
    preferredDuringSchedulingIgnoredDuringExecution: { weight: 'int32' },
  },
};

function unavailableOf(rollout: ArgoRollout): string {
  const { replicas = 1, strategy } = rollout.spec;
  return showLimit(strategy?.canary?.maxUnavailable ?? '25%', replicas, limitsOf(rollout).unavailable);
}

function whyStuck(_: View, rollout: ArgoRollout): string {
  const { canary, blueGreen } = rollout.spec.strategy ?? {};
  if (blueGreen) return 'A blue-green rollout keeps every old pod until a whole new set is Ready.';
  if (isBasicCanary(rollout)) return `No more old pods may stop: maxUnavailable is ${unavailableOf(rollout)}.`;
  return canary?.dynamicStableScale
    ? "The stable pods go only once this step's canary pods are Ready."
    : 'With traffic routing, every stable pod stays until a whole new set is Ready.';
}

function withLimits(written: ArgoRollout, limits: RolloutLimits): FieldChange[] {
  return isBasicCanary(written)
    ? Object.entries(limits).map(([field, value]) => ({ path: [...CANARY, field], value }))
    : [];
}

function makeRoom({ spec }: ArgoRollout): Setting | undefined {
  return (
    spec.strategy?.canary?.trafficRouting && {
      title: 'let the stable pods shrink with their share of the traffic',
      // Argo refuses a delay together with this setting.
      changes: [
        { path: [...CANARY, 'dynamicStableScale'], value: true },
        { path: [...CANARY, 'scaleDownDelaySeconds'], value: undefined },
      ],
      tradeOff: 'An abort then takes as long as the stable pods need to start again.',
    }
  );
}

function objections(rollout: ArgoRollout): Objection[] {
  const { workloadRef, selector, template, strategy: { canary, blueGreen } = {} } = rollout.spec;
  const needed = workloadRef ? ['spec.workloadRef.name'] : ['spec.selector', 'spec.template'];
  const found = [...missing(rollout, ...needed), ...below(0, rollout, 'spec.replicas')];
  if (selector && template && !selects(selector, template.metadata?.labels))
    found.push({ path: SELECTOR, message: "does not match the template's labels", suggestion: 'Make the two agree.' });
  if (canary && blueGreen)
    found.push({ path: CANARY, message: 'cannot go with blueGreen', suggestion: 'Remove one of the two.' });
  for (const field of ['maxSurge', 'maxUnavailable'] as const)
    if (!/^\d+%?$/.test(String(canary?.[field] ?? 0)))
      found.push({
        path: [...CANARY, field],
        message: 'must be a count or a percentage',
        suggestion: 'Write 1 or "25%".',
      });
  return found;
}

function gap(view: View, rollout: ArgoRollout): string | undefined {
  const { workloadRef, strategy } = rollout.spec;
  if (workloadRef && !referencedBy(view, rollout))
    return `its workloadRef, ${workloadRef.name}, is not in the input, so it makes no new pods`;
  return strategy?.canary?.steps?.some(({ experiment }) => experiment)
    ? 'the pods of its experiment steps are left out'
    : undefined;
}

/** A cluster that shows only the ReplicaSets. The strategy is not known, so nothing is rolled out. */
function presume(controlled: readonly KubeObject[]): object {
  const sets = controlled as ReplicaSet[];
  const { selector, template } = minBy(sets, (set) => -sizeOf(set))?.spec ?? {};
  return { replicas: sumOf(sets, sizeOf), selector, template, paused: true };
}

export const argoRollout: WorkloadKind<ArgoRollout> & CustomResource<ArgoRollout> = {
  ...withTemplateAt(TEMPLATE),
  ...withReplicasAt(REPLICAS),
  kind: 'Rollout',
  role: 'replicated',
  immutable: [],
  templateHolder: referencedBy,
  presume,
  rollout: {
    restart: (_, value) => [{ path: ['spec', 'restartAt'], value }],
    strategy: ({ spec }) => (spec.paused ? 'paused' : 'rolling'),
    limits: limitsOf,
    whyStuck,
    whyOutage: (rollout) =>
      `maxUnavailable is ${unavailableOf(rollout)}, so old pods may stop before a new one is Ready`,
    withLimits,
    makeRoom,
    revisionLabel: HASH_LABEL,
  },
  fields: {
    spec: {
      replicas: 'int32',
      selector: 'meta.v1.LabelSelector',
      template: 'core.v1.PodTemplateSpec',
      workloadRef: { apiVersion: 'string', kind: 'string', name: 'string', scaleDown: 'string' },
      minReadySeconds: 'int32',
      paused: 'boolean',
      strategy: {
        blueGreen: { ...COMMON_STRATEGY, previewReplicaCount: 'int32', autoPromotionSeconds: 'int32' },
        canary: {
          ...COMMON_STRATEGY,
          maxSurge: 'intOrString',
          dynamicStableScale: 'boolean',
          minPodsPerReplicaSet: 'int32',
          trafficRouting: { maxTrafficWeight: 'int32' },
          steps: [
            {
              setWeight: 'int32',
              setCanaryScale: { weight: 'int32', replicas: 'int32', matchTrafficWeight: 'boolean' },
              pause: { duration: 'intOrString' },
              experiment: {},
            },
          ],
        },
      },
    },
    status: { currentPodHash: 'string', stableRS: 'string' },
  },
  objections,
  controller: rolloutController,
  gap,
};
