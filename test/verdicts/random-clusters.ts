import { Dice } from '../differential/generator/dice.ts';
import { budget, daemonSet, deployment, HOST, node, patched, statefulSet, ZONE } from '../support/builders.ts';

const APPS = ['web', 'api', 'db', 'cache'];
const TAINT = { key: 'dedicated', value: 'batch', effect: 'NoSchedule' };

export const PRIORITY_CLASSES = Object.entries({ high: 1000, medium: 100 }).map(([name, value]) => ({
  apiVersion: 'scheduling.k8s.io/v1',
  kind: 'PriorityClass',
  metadata: { name },
  value,
}));

function randomNode(dice: Dice, index: number, zones: string[]) {
  const labels = { disk: dice.pick('ssd', 'ssd', 'hdd') };
  const taints = index > 1 ? dice.maybe(0.15, () => [TAINT]) : undefined;
  return node(`n${index + 1}`, {
    cpu: dice.pick('2', '4', '4', '8'),
    zone: zones[index % zones.length],
    labels,
    taints,
  });
}

function affinity(dice: Dice, app: string, others: string[]) {
  const term = (to: string) => ({
    labelSelector: { matchLabels: { app: to } },
    topologyKey: dice.pick(HOST, HOST, ZONE),
  });
  const other = others.length > 0 ? dice.pick(...others) : app;
  return dice.pick<object | undefined>(
    undefined,
    undefined,
    undefined,
    { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term(app)] } },
    { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term(dice.pick(app, other))] } },
    {
      podAntiAffinity: {
        preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, podAffinityTerm: term(app) }],
      },
    },
    { podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term(other)] } },
  );
}

/** nodeAffinityPolicy stays Honor, which is what keeps the nodes of other cases out of the count. */
function spread(dice: Dice, app: string, revisionLabel: string) {
  return dice.some(ZONE, HOST).map((topologyKey) => ({
    maxSkew: dice.pick(1, 1, 2),
    topologyKey,
    whenUnsatisfiable: dice.pick('DoNotSchedule', 'ScheduleAnyway'),
    labelSelector: { matchLabels: { app } },
    matchLabelKeys: dice.maybe(0.25, () => [revisionLabel]),
    nodeTaintsPolicy: dice.maybe(0.2, () => 'Honor'),
  }));
}

function podSpec(dice: Dice, app: string, millicores: number) {
  const hostPort = dice.maybe(0.12, () => dice.pick(8080, 9000));
  const requests = { cpu: `${millicores}m`, memory: `${millicores}Mi` };
  const ports = hostPort && [{ containerPort: hostPort, hostPort }];
  return {
    containers: [{ name: app, image: `${app}:1`, resources: { requests }, ports }],
    nodeSelector: dice.maybe(0.15, () => ({ disk: 'ssd' })),
    tolerations: dice.maybe(0.15, () => [{ key: TAINT.key, operator: 'Exists' }]),
  };
}

function randomWorkload(dice: Dice, app: string, earlier: string[]) {
  const kind = dice.pick(
    'Deployment',
    'Deployment',
    'Deployment',
    'Deployment',
    'StatefulSet',
    'StatefulSet',
    'DaemonSet',
  );
  const minReadySeconds = dice.maybe(0.15, () => 1);
  const rollingUpdate = dice.pick<object>({ maxSurge: 0, maxUnavailable: 1 }, { maxSurge: 1, maxUnavailable: 0 });
  if (kind === 'DaemonSet') {
    const updateStrategy = dice.maybe(0.5, () => ({ rollingUpdate }));
    return daemonSet(app, podSpec(dice, app, dice.pick(100, 300, 600)), { spec: { minReadySeconds, updateStrategy } });
  }
  const revisionLabel = kind === 'Deployment' ? 'pod-template-hash' : 'controller-revision-hash';
  const spec = {
    ...podSpec(dice, app, dice.pick(200, 500, 900, 1300, 1800, 2400)),
    affinity: affinity(dice, app, earlier),
    topologySpreadConstraints: dice.maybe(0.35, () => spread(dice, app, revisionLabel)),
    priorityClassName: dice.maybe(0.25, () => dice.pick('high', 'medium')),
  };
  const replicas = dice.pick(1, 2, 2, 3, 3, 4);
  if (kind === 'StatefulSet') {
    const podManagementPolicy = dice.maybe(0.4, () => 'Parallel');
    return statefulSet(app, replicas, spec, { spec: { minReadySeconds, podManagementPolicy } });
  }
  const halves = { rollingUpdate: { maxSurge: '50%', maxUnavailable: '50%' } };
  const strategy = dice.maybe(0.5, () =>
    dice.pick<object>({ type: 'Recreate' }, halves, { rollingUpdate }, { rollingUpdate }),
  );
  return deployment(app, replicas, spec, { spec: { minReadySeconds, strategy } });
}

function randomBudget(dice: Dice, apps: string[], replicas: number) {
  const limit = dice.pick<object>(
    { maxUnavailable: 1 },
    { maxUnavailable: dice.pick<unknown>(0, 1, '50%') },
    { minAvailable: Math.max(1, replicas - 1) },
    { minAvailable: dice.pick<unknown>(replicas, 1, '50%') },
  );
  const selector = { matchLabels: null, matchExpressions: [{ key: 'app', operator: 'In', values: apps }] };
  return apps.length === 1 ? budget(apps[0] as string, limit) : patched(budget('all', limit), { spec: { selector } });
}

/** A cluster of 2 to 6 nodes with up to four workloads, tight enough that most have some fault. */
export function randomCluster(seed: number, index: number): any[] {
  const dice = new Dice(seed, `verdicts/${index}`);
  const zones = ['a', 'b', 'c'].slice(0, dice.between(1, 3));
  const nodes = dice.list(2, 6, (i) => randomNode(dice, i, zones));
  const workloads = dice.list(1, 4, (i) => randomWorkload(dice, APPS[i] as string, APPS.slice(0, i)));
  const replicated = workloads.filter(({ kind }) => kind !== 'DaemonSet');
  const total = replicated.reduce((sum, { spec }) => sum + spec.replicas, 0);
  const budgets = [
    ...replicated.map(({ metadata, spec }) =>
      dice.maybe(0.4, () => randomBudget(dice, [metadata.name], spec.replicas)),
    ),
    replicated.length > 1 &&
      dice.maybe(0.15, () =>
        randomBudget(
          dice,
          replicated.map(({ metadata }) => metadata.name),
          total,
        ),
      ),
  ];
  // It holds every replica, so only a surge can meet it. Workloads that competed for it could not be put back as they were.
  const hard = { pods: total + dice.pick(0, 1) };
  const quota =
    replicated.length === workloads.length &&
    dice.maybe(0.12, () => ({
      apiVersion: 'v1',
      kind: 'ResourceQuota',
      metadata: { name: 'quota', namespace: 'default' },
      spec: { hard },
    }));
  return JSON.parse(JSON.stringify([...nodes, ...PRIORITY_CLASSES, quota, ...budgets, ...workloads].filter(Boolean)));
}
