import { Dice } from '../differential/generator/dice.ts';
import {
  apart,
  budget,
  daemonSet,
  deployment,
  HOST,
  job,
  node,
  patched,
  pod,
  statefulSet,
} from '../support/builders.ts';
import { cluster, DISK, headroom, inNamespace, policy } from './support.ts';

/** The workloads have settled by then, so they stand alike with and without the policy. */
export const POLICY_AT = 60;

const POOL = { pool: 'big' };
const FOR_EVER = [{ key: 'node.kubernetes.io/unreachable', operator: 'Exists', effect: 'NoExecute' }];

function podSpec(dice: Dice, app: string, hosts: string[]) {
  return {
    cpu: dice.pick('100m', '250m', '500m', '1'),
    ...dice.pick<object>(
      {},
      {},
      {},
      apart(app),
      { nodeSelector: { [HOST]: dice.pick(...hosts) } },
      { nodeSelector: POOL },
    ),
    tolerations: dice.pick(undefined, undefined, undefined, FOR_EVER, [{ operator: 'Exists', effect: 'NoSchedule' }]),
    priorityClassName: dice.maybe(0.2, () => dice.pick('urgent', 'polite')),
  };
}

function workload(dice: Dice, app: string, hosts: string[]): any[] {
  const spec = podSpec(dice, app, hosts);
  const replicas = dice.between(1, 3);
  const limits = dice.maybe(0.3, () =>
    budget(app, dice.pick<object>({ maxUnavailable: 0 }, { maxUnavailable: 1 }, { minAvailable: 1 })),
  );
  const strategy = dice.pick<object>(
    {},
    {},
    { type: 'Recreate' },
    { rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } },
  );
  const claim = { metadata: { name: `${app}-data` }, spec: DISK };
  const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: claim.metadata.name } }];
  const make = dice.pick<() => unknown[]>(
    () => [deployment(app, replicas, spec, { spec: { strategy } }), limits],
    () => [deployment(app, replicas, spec), limits],
    () => [statefulSet(app, replicas, spec, { spec: { volumeClaimTemplates: [claim] } }), limits],
    () => [job(app, { backoffLimit: dice.pick(0, 2, 6) }, spec)],
    () => [
      job(app, { backoffLimit: 6 }, { ...spec, volumes }),
      { apiVersion: 'v1', kind: 'PersistentVolumeClaim', ...claim },
    ],
    () => [pod(app, spec)],
  );
  return make().filter(Boolean);
}

function randomPolicy(dice: Dice, apps: string[]) {
  const some = { podSelector: { matchExpressions: [{ key: 'app', operator: 'In', values: dice.some(...apps) }] } };
  const all = { namespaceSelector: {} };
  const make = dice.pick(
    () => ({ ...all, startBeforeEvict: { timeout: dice.pick('1m', '10m') } }),
    () => ({ ...all, retryElsewhere: {} }),
    () => ({ ...all, failover: {} }),
    () => ({ ...some, guardNode: {} }),
    () => ({ ...some, guardNode: {}, startBeforeEvict: {}, retryElsewhere: {}, failover: {} }),
    () => ({ ...some, guardNode: { onNoRoom: 'Wait' } }),
    () => ({ ...some, place: { nodeSelector: POOL } }),
    () => ({ ...some, dedicatedNodes: { nodeSelector: POOL } }),
    () => ({
      podSelector: { matchLabels: { app: 'nobody' } },
      dedicatedNodes: { nodeSelector: POOL, evictOthers: dice.odds(0.7) },
    }),
    () => undefined,
  );
  const spec = make();
  return spec ? policy('p', spec, null) : headroom('p', { slots: { count: 2, requests: { cpu: '1' } } });
}

/** Each is over within its ten minutes, and leaves every node as it found it. */
function disturbance(dice: Dice, at: number, hosts: string[], rolled: any[]): object[] {
  const [host, { kind, metadata }] = [dice.pick(...hosts), dice.pick(...rolled)];
  const [target, { namespace }] = [`${kind.toLowerCase()}/${metadata.name}`, metadata];
  const after = (seconds: number, step: object) => ({ at: `${at + seconds}s`, ...step });
  return dice.pick<object[]>(
    [after(0, { evict: target, namespace })],
    [after(0, { restart: target, namespace })],
    [after(0, { drain: host }), after(180, { uncordon: host })],
    [after(0, { fail: host }), after(110, { recover: host })],
  );
}

/** A small cluster with its workloads, one policy, and what then befalls it. */
export function randomCase(seed: number) {
  const dice = new Dice(seed, 'harm');
  const nodes = dice.list(2, 5, (i) =>
    node(`n${i + 1}`, {
      cpu: dice.pick('2', '4'),
      zone: dice.pick('a', 'b'),
      labels: i === 0 || dice.odds(0.2) ? POOL : {},
    }),
  );
  const hosts = nodes.map(({ metadata }) => metadata.name);
  const apps = dice.list(2, 5, (i) => `w${i}`);
  const workloads = [
    deployment('dns', 2, podSpec(dice, 'dns', hosts), inNamespace('kube-system')),
    daemonSet('logs', { priorityClassName: 'system-node-critical' }),
    ...apps.flatMap((app) => workload(dice, app, hosts)),
  ];
  const rolled = workloads.filter(({ apiVersion }) => apiVersion === 'apps/v1');
  const subject = randomPolicy(dice, apps);
  const disturbances = dice.list(1, 3, (i) => disturbance(dice, 120 + 600 * i, hosts, rolled)).flat();
  // The first node fails a Job's attempts until it is repaired.
  const flaky = dice.odds(0.5);
  return {
    objects: [
      ...nodes.map((made, i) => (flaky && i === 0 ? patched(made, { metadata: { labels: { flaky: 'yes' } } }) : made)),
      cluster('StorageClass', 'storage.k8s.io/v1', 'disk', {
        provisioner: 'ebs.csi.aws.com',
        volumeBindingMode: 'WaitForFirstConsumer',
      }),
      cluster('PriorityClass', 'scheduling.k8s.io/v1', 'urgent', { value: 100 }),
      cluster('PriorityClass', 'scheduling.k8s.io/v1', 'polite', { value: 100, preemptionPolicy: 'Never' }),
      ...workloads,
    ],
    subject,
    pods: [{ runFor: '3m', failsOn: { matchLabels: { flaky: 'yes' } } }],
    steps: [
      ...disturbances,
      { at: '5m', patch: { target: 'node/n1', merge: { metadata: { labels: { flaky: null } } } } },
    ],
  };
}
