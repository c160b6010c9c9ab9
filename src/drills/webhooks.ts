import { groupBy, memoize, unique } from '../collections/lists.ts';
import { listed } from '../collections/words.ts';
import { coversPod } from '../control/admission/webhooks.ts';
import { podsOfWorkload } from '../control/workloads.ts';
import type { Identity } from '../kube/identity.ts';
import { identityOf, namespaceOf, referenceTo } from '../kube/objects.ts';
import { isActive } from '../kube/pods.ts';
import type { Pod } from '../kube/types/index.ts';
import { isAvailable } from '../simulator/availability.ts';
import { isServing } from '../simulator/serving.ts';
import { type Gate, gatesIn, podsBehind, TURNED_AWAY } from '../simulator/webhooks.ts';
import type { World } from '../simulator/world.ts';
import { isReplicated, roleOf, workloadKind } from '../workloads/index.ts';
import type { Drill, Observation } from './drill.ts';
import { subjectOf, targetOf } from './observing/subjects.ts';
import type { Action, Stage } from './staging/stage.ts';

const NEW_POD = 'any-new-pod';

/** The webhooks that fail closed, by the identity of the workload that serves them. */
const gatesByWorkload = memoize((world: World): Map<Identity, Gate[]> => {
  const pairs = gatesIn(world.view).flatMap((gate) => {
    const serving = podsBehind(world.view, gate.service).filter((pod) => isServing(world, pod));
    return unique(serving.map((pod) => subjectOf(world.view, pod))).map((subject) => ({ subject, gate }));
  });
  const groups = groupBy(
    pairs.filter(({ subject }) => isReplicated(subject) || roleOf(subject) === 'daemon'),
    ({ subject }) => subject,
  );
  return new Map([...groups].map(([subject, own]) => [subject, own.map(({ gate }) => gate)]));
});

function covers({ view }: World, { webhook }: Gate, pod: Pod): boolean {
  return coversPod(view, webhook, namespaceOf(pod), pod.metadata.labels);
}

function activePods({ view }: World, subject: Identity): Pod[] {
  return podsOfWorkload(view, subject).filter(isActive);
}

/** Takes every pod of these workloads away at once, as a restart of the cluster does, and tells of those that stay away. */
function* deadlocks(stage: Stage, subjects: readonly Identity[]): Iterable<Observation> {
  const pods = subjects.flatMap((subject) => activePods(stage.world, subject));
  const nodes = unique(pods.flatMap(({ spec }) => spec.nodeName ?? []));
  // With their nodes down meanwhile, no pod lets in the successor of the one deleted before it.
  const trial = stage.play([
    ...nodes.map((node) => ({ fail: node })),
    ...pods.map((pod) => ({ delete: referenceTo(pod), namespace: pod.metadata.namespace })),
    ...nodes.map((node) => ({ recover: node })),
  ]);
  const gates = [...gatesByWorkload(stage.world)].flatMap(([server, own]) => own.map((gate) => ({ server, gate })));
  for (const subject of subjects.filter((each) => !isAvailable(trial.world, each))) {
    const name = trial.world.memory(TURNED_AWAY).get(subject);
    const { server, gate } = gates.find((each) => each.gate.webhook.name === name) ?? {};
    if (!gate) continue;
    const whose = server === subject ? 'which it serves itself' : 'whose own pods are kept out in the same way';
    yield {
      rule: 'webhook-deadlock',
      severity: 'error',
      subject,
      trial,
      downtime: Number.POSITIVE_INFINITY,
      related: [identityOf(gate.configuration)],
      headline: 'cannot come back once its pods are gone',
      explain: () =>
        `Its new pods must pass the webhook ${name}, ${whose}. That fails closed, so they are refused until someone deletes ${referenceTo(gate.configuration)}.`,
    };
  }
}

/** A pod that the webhook must see: like one of another workload, or else any in the default namespace. */
function newPodFor(world: World, gate: Gate, subject: Identity): Pod | undefined {
  const plain = {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: NEW_POD, namespace: 'default' },
    spec: { containers: [{ name: 'main', image: 'any' }] },
  };
  const like = world.view.list('Pod').find((pod) => covers(world, gate, pod) && subjectOf(world.view, pod) !== subject);
  if (!like) return covers(world, gate, plain) ? plain : undefined;
  return { ...plain, metadata: { name: NEW_POD, namespace: like.metadata.namespace, labels: like.metadata.labels } };
}

/** One everyday event that takes all of the workload's pods away, if there is one. */
function downfallOf(world: World, subject: Identity): { action: Action; occasion: string; why: string } | undefined {
  const [pods, workload] = [activePods(world, subject), world.view.find(subject)];
  const [node, ...others] = unique(pods.flatMap(({ spec }) => spec.nodeName ?? []));
  if (node && others.length === 0)
    return {
      action: { fail: node },
      occasion: 'when its node dies',
      why: `${pods.length === 1 ? 'Its only pod runs' : 'All its pods run'} on ${node}`,
    };
  if (!workload || workloadKind(workload)?.rollout?.strategy(workload) !== 'recreate') return undefined;
  const { target, namespace } = targetOf(workload);
  return {
    action: { restart: target, namespace },
    occasion: 'during its rollouts',
    why: 'Recreate stops all its pods before it starts any',
  };
}

function* outages(stage: Stage, subject: Identity, gates: readonly Gate[]): Iterable<Observation> {
  const downfall = downfallOf(stage.world, subject);
  const [pod] = downfall ? gates.flatMap((gate) => newPodFor(stage.world, gate, subject) ?? []) : [];
  if (!downfall || !pod) return;
  const trial = stage.play([downfall.action, { apply: { ...pod, metadata: { ...pod.metadata } } }]);
  const name = trial.world.memory(TURNED_AWAY).get(identityOf(pod));
  const gate = gates.find(({ webhook }) => webhook.name === name);
  if (!gate) return;
  const namespaces = (): string[] =>
    unique([pod, ...stage.world.view.list('Pod').filter((each) => covers(stage.world, gate, each))].map(namespaceOf));
  yield {
    rule: 'webhook-outage',
    severity: 'warning',
    subject,
    trial,
    downtime: isAvailable(trial.world, subject) ? trial.log.availability(subject).downtime : Number.POSITIVE_INFINITY,
    related: [identityOf(gate.configuration)],
    headline: `keeps other pods from being created ${downfall.occasion}`,
    explain: () =>
      `${downfall.why}. It serves the webhook ${name}, which fails closed, so meanwhile new pods are refused in ${listed(namespaces())}.`,
  };
}

export const webhooksDrill: Drill = {
  name: 'webhooks',
  rules: ['webhook-deadlock', 'webhook-outage'],
  concerns: (workload, { world }) => gatesByWorkload(world).has(identityOf(workload)),
  *run(stage): Iterable<Observation> {
    const { world } = stage;
    const all = gatesByWorkload(world);
    const isKeptOutBy = (subject: Identity, gates: readonly Gate[]): boolean =>
      activePods(world, subject).some((pod) => gates.some((gate) => covers(world, gate, pod)));
    for (const [subject, gates] of [...all].filter(([each]) => stage.concerns(each))) {
      const rival = [...all].find(
        ([other, theirs]) => other !== subject && isKeptOutBy(subject, theirs) && isKeptOutBy(other, gates),
      );
      const together = isKeptOutBy(subject, gates) ? [subject] : rival && [subject, rival[0]];
      if (together) yield* [...deadlocks(stage, together)].filter((each) => each.subject === subject);
      yield* outages(stage, subject, gates);
    }
  },
};
