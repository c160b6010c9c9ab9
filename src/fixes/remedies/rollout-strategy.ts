import type { Edit } from '../../kube/edits.ts';
import { valueAt } from '../../kube/json.ts';
import { isKind } from '../../kube/kinds.ts';
import type { DaemonSet, Deployment, UpdateStrategy } from '../../kube/types/index.ts';
import { rolloutLimits } from '../../simulator/controllers/deployment-plan.ts';
import { servingCount } from '../../simulator/serving.ts';
import { PRICE, type Proposal } from '../proposal.ts';
import type { Symptom } from '../symptom.ts';

type Limits = NonNullable<UpdateStrategy['rollingUpdate']>;
type Rolling = Deployment | DaemonSet;

const setting = 'strategy';

function rolling(symptom: Symptom, workload: Rolling, limits: Limits): Edit[] {
  const field = ['spec', workload.kind === 'Deployment' ? 'strategy' : 'updateStrategy'];
  const written = valueAt(symptom.written, field) as UpdateStrategy | undefined;
  const type = written?.type && 'RollingUpdate';
  return symptom.setOn(workload, [
    field,
    { ...written, type, rollingUpdate: { ...written?.rollingUpdate, ...limits } },
  ]);
}

function* unblockDeployment(symptom: Symptom, deployment: Deployment): Iterable<Proposal> {
  if (deployment.spec.strategy?.type === 'Recreate') return;
  // Pods that are down already use the allowance up.
  const down = symptom.replicas - servingCount(symptom.world, symptom.observation.subject);
  const maxUnavailable = Math.max(rolloutLimits(deployment).unavailable, down) + 1;
  const title =
    maxUnavailable === 1 ? 'let one old pod stop first' : `let ${maxUnavailable} pods be unavailable in a rollout`;
  if (maxUnavailable <= symptom.replicas) {
    const edits = rolling(symptom, deployment, { maxUnavailable });
    yield { title, price: PRICE.tuning, edits, setting };
  }
  // Two pods of a disk's one writer may still overlap on one node, unless it is Recreate.
  const holdsDisk = symptom.trouble?.kind === 'no-volume' || symptom.obstacles('VolumeRestrictions').length > 0;
  const price = holdsDisk ? PRICE.slip : symptom.replicas === 1 ? PRICE.addition : PRICE.drastic;
  yield {
    title: `stop the old pod${symptom.replicas === 1 ? '' : 's'} first, with the Recreate strategy`,
    price,
    edits: symptom.setOn(deployment, [['spec', 'strategy'], { type: 'Recreate' }]),
    setting,
  };
}

function* keepServing(symptom: Symptom, workload: Rolling): Iterable<Proposal> {
  const isDeployment = isKind(workload, 'Deployment');
  const recreates = isDeployment && workload.spec.strategy?.type === 'Recreate';
  const tradeOff = recreates || !isDeployment ? 'An old and a new pod then run side by side for a while.' : undefined;
  // Whoever chose Recreate probably cannot have two releases running at once.
  const price = recreates ? PRICE.drastic : PRICE.tuning;
  const surges = isDeployment && !recreates && rolloutLimits(workload).surge > 0;
  yield {
    title: 'start a new pod before an old one stops',
    price,
    edits: rolling(symptom, workload, { ...(!surges && { maxSurge: 1 }), maxUnavailable: 0 }),
    tradeOff,
    setting,
  };
  if (symptom.replicas < 2) return;
  const edits = rolling(symptom, workload, { maxUnavailable: 1 });
  yield { title: 'stop only one old pod at a time', price: price + 0.5, edits, tradeOff, setting };
}

export function* rolloutStrategy(symptom: Symptom): Iterable<Proposal> {
  const { workload } = symptom;
  if (!workload || !(isKind(workload, 'Deployment') || isKind(workload, 'DaemonSet'))) return;
  if (symptom.is('rollout-outage')) yield* keepServing(symptom, workload);
  if (!symptom.is('rollout-stuck')) return;
  if (isKind(workload, 'Deployment')) yield* unblockDeployment(symptom, workload);
  else if (Number.parseInt(String(workload.spec.updateStrategy?.rollingUpdate?.maxSurge), 10) > 0) {
    const edits = rolling(symptom, workload, { maxSurge: 0, maxUnavailable: 1 });
    yield { title: "stop each node's old pod first", price: PRICE.tuning, edits, setting };
  }
}
