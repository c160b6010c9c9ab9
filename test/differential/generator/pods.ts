import { sumOf } from '../../../src/collections/lists.ts';
import { amountOf, formatAmount } from '../../../src/kube/quantity.ts';
import { containerRequests } from '../../../src/kube/requests.ts';
import { randomNodeAffinity, randomPodAffinity, randomSpread, randomTolerations } from './constraints.ts';
import type { Dice } from './dice.ts';
import { randomVolumes } from './storage.ts';
import { APPS, GPU, NAMESPACES, object, type Themes, ZONE, ZONES } from './vocabulary.ts';

function resources(dice: Dice, themes: Themes, isProbe: boolean) {
  const isLarge = themes.has('resources') || themes.has('priorities') || themes.has('nominations');
  const large = isProbe ? ['700m', '1', '1500m', '2.5'] : ['300m', '700m', '1', '1500m'];
  const amounts = {
    cpu: dice.maybe(0.88, () => (isLarge ? dice.pick(...large) : dice.pick('0', '50m', '0.1', '333m'))),
    memory: dice.maybe(0.88, () => dice.pick('0', '64Mi', '129e6', '0.3Gi', isLarge ? '2.1Gi' : '500M')),
  };
  if (!themes.has('resources') && !themes.has('configuration')) return { requests: amounts };
  const limits = {
    [GPU]: dice.maybe(0.2, () => '1'),
    'ephemeral-storage': dice.maybe(0.2, () => dice.pick('1Gi', '6Gi')),
    'hugepages-2Mi': dice.maybe(amounts.memory ? 0.1 : 0, () => '256Mi'),
  };
  return dice.odds(0.2) ? { limits: { ...amounts, ...limits } } : { requests: amounts, limits };
}

function container(dice: Dice, themes: Themes, isProbe: boolean, name: string, port: number) {
  const hostPort = () => ({
    containerPort: port,
    hostPort: dice.maybe(0.8, () => port),
    hostIP: dice.pick(undefined, undefined, '0.0.0.0', '10.0.0.1', '10.0.0.2'),
    protocol: dice.pick(undefined, undefined, 'UDP'),
  });
  return {
    name,
    image: dice.pick('web:1', 'example.com/db', 'localhost:5000/tiny', 'other:2'),
    resources: resources(dice, themes, isProbe),
    ports: dice.maybe(themes.has('ports') ? 0.7 : 0, () => [hostPort()]),
  };
}

/** The API server wants them to cover the containers' own. */
function podLevelResources(dice: Dice, containers: any[]) {
  const above = (name: string, extra: number) =>
    formatAmount(name, extra + sumOf(containers, (each) => amountOf(name, containerRequests(each)?.[name] ?? 0)));
  const amounts = {
    cpu: dice.maybe(0.7, () => above('cpu', dice.pick(100, 1500))),
    memory: dice.maybe(0.7, () => above('memory', dice.pick(1, 3) * 2 ** 30)),
  };
  return { [dice.pick('requests', 'limits')]: amounts };
}

function affinity(dice: Dice, themes: Themes, isProbe: boolean) {
  const odds = themes.has('affinity') ? (isProbe ? 0.55 : 0.25) : 0.02;
  return {
    nodeAffinity: dice.maybe(isProbe && themes.has('selection') ? 0.7 : 0.03, () => randomNodeAffinity(dice)),
    podAffinity: dice.maybe(odds, () => randomPodAffinity(dice, 0.4)),
    podAntiAffinity: dice.maybe(odds, () => randomPodAffinity(dice, 0.5)),
  };
}

/** A pod as a user would write it. A probe, the pod to be scheduled, gets more constraints than a bound pod. */
export function randomPod(dice: Dice, themes: Themes, name: string, isProbe: boolean) {
  const ports = dice.pick([80, 443, 53], [443, 53, 80]);
  const make = (prefix: string, i: number) => container(dice, themes, isProbe, `${prefix}${i}`, ports[i] ?? 0);
  const containers = dice.list(1, dice.pick(1, 1, 2), (i) => make('c', i));
  const initContainers = dice.maybe(themes.has('resources') || themes.has('ports') ? 0.3 : 0.03, () =>
    dice.list(1, 2, (i) => ({
      ...make('init', 2 + i),
      ...(i > 0 && { ports: undefined }),
      restartPolicy: dice.pick('Always', undefined),
    })),
  );
  const app = dice.pick(...APPS);
  const owner = () => ({
    apiVersion: 'apps/v1',
    kind: dice.pick('ReplicaSet', 'StatefulSet'),
    name: app,
    uid: app,
    controller: true,
  });
  const metadata = {
    name,
    namespace: themes.has('volumes') || dice.odds(0.7) ? 'default' : dice.pick(...NAMESPACES),
    labels: { app, version: dice.maybe(0.8, () => dice.pick('v1', 'v2')), tier: dice.maybe(0.4, () => 'front') },
    ownerReferences: dice.maybe(0.5, () => [owner()]),
  };
  const priorities = isProbe ? ['medium', 'high', 'high', 'polite-high'] : ['low', 'low', 'medium', 'high'];
  const spec = {
    containers,
    initContainers,
    resources: dice.maybe(themes.has('resources') ? 0.12 : 0, () =>
      podLevelResources(dice, [...containers, ...(initContainers ?? [])]),
    ),
    hostNetwork: dice.maybe(themes.has('ports') ? 0.15 : 0, () => true),
    runtimeClassName: dice.maybe(0.06, () => 'sandbox'),
    priorityClassName: dice.maybe(themes.has('priorities') ? 0.8 : 0.15, () => dice.pick(...priorities)),
    nodeSelector: dice.maybe(themes.has('selection') ? 0.25 : 0.02, () =>
      dice.pick<object>({ disk: 'ssd' }, { [ZONE]: dice.pick(...ZONES) }),
    ),
    affinity: affinity(dice, themes, isProbe),
    tolerations: dice.maybe(themes.has('taints') ? 0.6 : 0.05, () => randomTolerations(dice)),
    topologySpreadConstraints: dice.maybe(isProbe && themes.has('spread') ? 0.75 : 0, () => randomSpread(dice)),
    volumes: dice.maybe(themes.has('volumes') ? (isProbe ? 0.9 : 0.4) : 0, () => randomVolumes(dice, isProbe)),
  };
  return object('v1', 'Pod', metadata, { spec });
}

/** The kubelet's report of a container whose in-place resize is under way or was refused. */
function resizing(dice: Dice) {
  const requests = { cpu: dice.pick('100m', '2'), memory: '1Gi' };
  const reported = { name: 'c0', image: 'web:1', imageID: '', ready: true, restartCount: 0, resources: { requests } };
  return {
    containerStatuses: [{ ...reported, allocatedResources: dice.pick(requests, { ...requests, cpu: '1200m' }) }],
    conditions: dice.maybe(0.4, () => [
      { type: 'PodResizePending', status: 'True', reason: dice.pick('Infeasible', 'Deferred') },
    ]),
  };
}

/** Start times differ, so that preemption has no ties. */
export function randomBoundPod(dice: Dice, themes: Themes, index: number, nodeName: string) {
  const pod = randomPod(dice, themes, `p${index}`, false);
  pod.spec.nodeName = nodeName;
  pod.metadata.deletionTimestamp = dice.maybe(0.07, () => '2025-01-02T00:00:00Z');
  pod.status = {
    phase: dice.odds(0.05) ? dice.pick('Succeeded', 'Failed') : 'Running',
    startTime: new Date(Date.UTC(2025, 0, 1, 0, dice.between(0, 500), index)).toISOString().replace('.000', ''),
    ...dice.maybe(themes.has('resources') ? 0.1 : 0, () => resizing(dice)),
  };
  if (pod.metadata.deletionTimestamp && dice.odds(0.6)) {
    pod.status.conditions = [{ type: 'DisruptionTarget', status: 'True', reason: 'PreemptionByScheduler' }];
  }
  return pod;
}

/** It can neither be scheduled nor preempt, so a real scheduler leaves its nomination as it is. */
export function randomNominee(dice: Dice, themes: Themes, index: number, nominatedNodeName: string) {
  const pod = randomPod(dice, themes, `nominee${index}`, false);
  pod.spec.priorityClassName = dice.pick('polite-medium', 'polite-high');
  pod.spec.volumes = [{ name: 'never', persistentVolumeClaim: { claimName: 'never' } }];
  return { ...pod, status: { nominatedNodeName } };
}
