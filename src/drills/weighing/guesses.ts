// An error must hold on the user's real cluster. Each function here knows one thing that the simulation only assumed,
// and says so if the observation rests on it. The finding is then a warning at most, and its drill is not judged.

import { memoize } from '../../collections/lists.ts';
import { listed } from '../../collections/words.ts';
import { findController } from '../../control/workloads.ts';
import { HOSTNAME_LABEL, ZONE_LABEL } from '../../kube/nodes.ts';
import { controllerOf, identityOf, keyFor, namespaceOf, referenceTo } from '../../kube/objects.ts';
import { claimNamesOf, isDaemonPod } from '../../kube/pods.ts';
import { selects, selectsNode } from '../../kube/selectors.ts';
import type { Pod } from '../../kube/types/index.ts';
import { nearMisses } from '../../scheduler/near-misses.ts';
import { groupsOfUnseenNodes } from '../../simulator/autoscaling/outlook.ts';
import { hardTopologyKeys, termsOf } from '../../simulator/built-in/demands.ts';
import { labelsMeeting } from '../../simulator/built-in/fit.ts';
import { newNodesBringDevices } from '../../simulator/controllers/devices.ts';
import { isUnknownCustomResource, scales } from '../../simulator/loading/custom-resources.ts';
import type { Plan } from '../../simulator/loading/plan.ts';
import type { World } from '../../simulator/world.ts';
import { lineageOf, selectsAnyPod, workloadKind } from '../../workloads/index.ts';
import type { Observation } from '../drill.ts';
import { troublesOf } from '../observing/trouble.ts';
import { ruleInfo } from '../rules.ts';
import { isFirstDeploy } from '../staging/trial.ts';

type Guess = (observation: Observation, plan: Plan) => string | false | undefined;

/** The filters that an empty node would pass. */
const ROOM_FILTERS = [
  'NodeResourcesFit',
  'NodePorts',
  'InterPodAffinity',
  'PodTopologySpread',
  'NodeVolumeLimits',
  'NodeUnschedulable',
];

/** Whether, on some node, these filters are all that refuses the pod. */
function isRefusedOnlyBy(world: World, pod: Pod, plugins: readonly string[]): boolean {
  return world.cluster
    .explain(pod)
    .nodes.some(({ obstacles }) =>
      obstacles.every(({ plugin, everywhere }) => plugins.includes(plugin) && !everywhere),
    );
}

const unseenPool: Guess = ({ trouble, trial: { world } }) => {
  if (trouble?.kind !== 'no-room' || isDaemonPod(trouble.pod)) return undefined;
  const groups = groupsOfUnseenNodes(world, trouble.pod);
  return (
    groups.length > 0 &&
    isRefusedOnlyBy(world, trouble.pod, ROOM_FILTERS) &&
    `It needs a new node. ${listed(groups, 3, 'or')} may bring one, but has none now to show what it would be like.`
  );
};

const devicesOfNewNodes: Guess = ({ trouble, trial: { world } }) =>
  trouble?.kind === 'no-room' &&
  trouble.pod.spec.resourceClaims !== undefined &&
  newNodesBringDevices(world) &&
  isRefusedOnlyBy(world, trouble.pod, [...ROOM_FILTERS, 'DynamicResources']) &&
  'Your autoscaler may add a node for the devices that it claims.';

const madeUpNodes: Guess = ({ trouble, trial: { before } }, { builtIn }) => {
  if (!builtIn || !trouble?.pod) return undefined;
  const { spec } = trouble.pod;
  const lacksLabels =
    !before.view.list('Node').some((node) => selectsNode(spec, node)) && termsOf(spec).some(labelsMeeting);
  const restsOnDomains = hardTopologyKeys(spec).some(
    ({ key }) => key !== HOSTNAME_LABEL && (key !== ZONE_LABEL || builtIn.isInferred),
  );
  const lacksDiskNode = (): boolean =>
    before.cluster
      .explain(trouble.pod)
      .nodes.every(({ obstacles }) =>
        obstacles.some(({ plugin, everywhere }) => /^Volume(Binding|Zone)$/.test(plugin) && !everywhere),
      );
  return (
    (trouble.kind === 'no-such-node' ||
      (trouble.kind === 'no-room' && (lacksLabels || restsOnDomains || lacksDiskNode()))) &&
    "The built-in cluster's nodes are made up; yours may differ."
  );
};

/** A chart may ask to run beside the pods of another chart. Only a near miss shows that it meant its own. */
const absentCompany: Guess = ({ trouble, trial: { world } }, { builtIn }) => {
  if (!builtIn || trouble?.kind !== 'no-room') return undefined;
  const { pod } = trouble;
  const terms = pod.spec.affinity?.podAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? [];
  const isAbsent = terms.some(
    ({ labelSelector, namespaces = [], namespaceSelector }) =>
      labelSelector &&
      !selects(labelSelector, pod.metadata.labels) &&
      (namespaceSelector ||
        ![...namespaces, namespaceOf(pod)].some((namespace) => selectsAnyPod(world.view, namespace, labelSelector))),
  );
  return (
    isAbsent &&
    !nearMisses(world.view, pod).some(({ correction }) => correction) &&
    'Your cluster may have the pods that it must run beside.'
  );
};

const assumedClass: Guess = ({ trouble, trial: { world } }, { assumptions }) => {
  if (!trouble?.pod || assumptions.length === 0) return undefined;
  const { pod } = trouble;
  const assumed = (kind: string, name: string | undefined): string | undefined =>
    assumptions.find(({ madeUp }) => madeUp.kind === kind && madeUp.metadata.name === name)?.madeUp.metadata.name;
  const [storageClass] = claimNamesOf(pod).flatMap((name) => {
    const claim = world.view.get('PersistentVolumeClaim', keyFor(pod.metadata.namespace, name));
    return assumed('StorageClass', claim?.spec.storageClassName) ?? [];
  });
  if (storageClass && (trouble.kind === 'no-volume' || isRefusedOnlyBy(world, pod, ['VolumeBinding', 'VolumeZone'])))
    return `The StorageClass ${storageClass} is not in the input. It is taken to make zonal disks, and a file share would not do this.`;
  const priorityClass = assumed('PriorityClass', pod.spec.priorityClassName);
  return (
    priorityClass &&
    trouble.kind === 'no-room' &&
    isRefusedOnlyBy(world, pod, ['NodeResourcesFit']) &&
    `The PriorityClass ${priorityClass} is not in the input. With its real value the pod may preempt others.`
  );
};

const uidsIn = memoize(({ before }: Plan) => new Set(before.map(({ metadata }) => metadata.uid)));
const unknownResourcesIn = memoize(({ before }: Plan) => before.filter(isUnknownCustomResource));

const foreignReplicas: Guess = ({ rule, subject, trouble, trial: { before } }, plan) => {
  const workload = before.view.find(subject);
  const countsReplicas = ruleInfo(rule).isOutage || rule === 'drain-blocked' || trouble?.kind === 'no-room';
  // What runs in a cluster has the count that its controller really chose.
  if (!workload || !countsReplicas || uidsIn(plan).has(workload.metadata.uid)) return undefined;
  const owner = unknownResourcesIn(plan).find((object) => scales(object, workload));
  return owner && `${referenceTo(owner)} sets its replicas, and is not simulated.`;
};

/** Operators move their pods, or open their budgets, when they see a node cordoned. */
const foreignBudget: Guess = ({ related = [], subject, trial: { before } }) => {
  const { view } = before;
  const owners = lineageOf(view, subject).map(identityOf);
  for (const budget of related.flatMap((identity) => view.find(identity) ?? [])) {
    const owner = budget.kind === 'PodDisruptionBudget' ? controllerOf(budget) : undefined;
    const controller = owner && findController(view, budget);
    if (owner && !(controller && workloadKind(controller) && owners.includes(identityOf(controller))))
      return `The budget belongs to ${owner.kind.toLowerCase()}/${owner.name}, whose operator is not simulated and may let the pod go.`;
  }
  return undefined;
};

/** A workload that lacked pods before the drill began fails it more easily. So what kept those pods away counts too. */
const shortOnAGuess: Guess = (observation, plan) => {
  const { rule, subject, trial } = observation;
  if (isFirstDeploy(trial) || !(ruleInfo(rule).isOutage || rule === 'drain-blocked')) return undefined;
  const [trouble] = troublesOf(trial.before, subject);
  const atStart = { ...trial, world: trial.before, moves: [] };
  const guess = trouble && guessBehind({ ...observation, rule: 'unschedulable', trouble, trial: atStart }, plan);
  return guess && `Some of its pods did not start. ${guess}`;
};

const GUESSES: readonly Guess[] = [
  madeUpNodes,
  absentCompany,
  assumedClass,
  unseenPool,
  devicesOfNewNodes,
  foreignReplicas,
  foreignBudget,
  shortOnAGuess,
];

/** What the observation rests on that may be different in the real cluster, as a sentence. */
export function guessBehind(observation: Observation, plan: Plan): string | undefined {
  for (const guess of GUESSES) {
    const sentence = guess(observation, plan);
    if (sentence) return sentence;
  }
  return undefined;
}
