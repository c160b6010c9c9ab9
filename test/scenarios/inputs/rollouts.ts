import { daemonSet, deployment, job, node, nodes, statefulSet } from '../../support/builders.ts';
import { forApp, newImage, on, type Probe, QUICK, rolling, scale } from './probe.ts';

const PARALLEL = { spec: { podManagementPolicy: 'Parallel' } };
const ONE_AT_A_TIME = { maxSurge: 1, maxUnavailable: 0 };

export const ROLLOUTS: Record<string, Probe> = {
  'snapshot-mid-rollout': {
    about:
      'A Deployment, a StatefulSet and a DaemonSet are half rolled out, and a Job half done, when the snapshot is taken.',
    snapshotAt: '42s',
    tied: ['deployment/web', 'deployment/stuck', 'deployment/idle', 'statefulset/db'],
    objects: [
      ...nodes(3),
      deployment('web', 4, on('n1'), rolling(ONE_AT_A_TIME)),
      deployment('stuck', 2, on('n2'), rolling(ONE_AT_A_TIME, { progressDeadlineSeconds: 40 })),
      deployment('idle', 3),
      statefulSet('db', 3, on('n3')),
      daemonSet('agent'),
      job('batch', { completions: 4 }),
    ],
    spec: {
      pods: [{ image: 'stuck:2', startup: 'never' }, forApp('batch', { runFor: '12s' }), { startup: '8s' }],
      steps: ['deployment/web', 'deployment/stuck', 'statefulset/db', 'daemonset/agent'].map((target) =>
        newImage('30s', target),
      ),
      until: '90s',
    },
  },
  'deadline-without-old-pods': {
    about: 'A rollout misses its progress deadline even when every old pod has gone before the first new one is made.',
    objects: [
      node('n1'),
      deployment('recreated', 2, {}, { spec: { strategy: { type: 'Recreate' }, progressDeadlineSeconds: 15 } }),
      deployment('emptied', 2, {}, rolling({ maxSurge: 0, maxUnavailable: '100%' }, { progressDeadlineSeconds: 15 })),
    ],
    spec: {
      pods: [{ image: 'recreated:2', startup: 'never' }, { image: 'emptied:2', startup: 'never' }, QUICK],
      steps: [newImage('10s', 'deployment/recreated'), newImage('10s', 'deployment/emptied')],
      until: '40s',
    },
  },
  'scale-down-victims': {
    about:
      'A ReplicaSet ranks its pods once: those not Ready go first, then those on the most crowded node, even if that empties it, then the youngest.',
    objects: [...nodes(2), deployment('lopsided', 0), deployment('young', 0), deployment('unready', 0)],
    spec: {
      pods: [forApp('unready', { startup: '15s' }), QUICK],
      steps: [
        { at: '1s', cordon: 'n2' },
        scale('3s', 'deployment/lopsided', 3),
        scale('3s', 'deployment/young', 1),
        scale('3s', 'deployment/unready', 2),
        { at: '25s', uncordon: 'n2' },
        { at: '25s', cordon: 'n1' },
        scale('28s', 'deployment/lopsided', 5),
        scale('28s', 'deployment/young', 2),
        scale('28s', 'deployment/unready', 3),
        scale('36s', 'deployment/lopsided', 2),
        scale('36s', 'deployment/young', 1),
        scale('36s', 'deployment/unready', 2),
      ],
      until: '50s',
    },
  },
  'recreate-and-min-ready': {
    about:
      'Recreate waits until the old pods are gone, for no longer than their grace period. minReadySeconds slows each kind’s rollout, which is caught half-way.',
    objects: [
      node('n1'),
      deployment('recreated', 2, {}, { spec: { strategy: { type: 'Recreate' } } }),
      deployment('killed', 1, { terminationGracePeriodSeconds: 5 }, { spec: { strategy: { type: 'Recreate' } } }),
      deployment('careful', 4, {}, rolling(ONE_AT_A_TIME, { minReadySeconds: 15 })),
      statefulSet('db', 3, {}, { spec: { minReadySeconds: 15, podManagementPolicy: 'Parallel' } }),
    ],
    spec: {
      pods: [forApp('recreated', { shutdown: '15s' }), forApp('killed', { shutdown: '15s' }), QUICK],
      steps: ['deployment/recreated', 'deployment/killed', 'deployment/careful', 'statefulset/db'].map((target) =>
        newImage('25s', target),
      ),
      until: '55s',
    },
  },
  'parallel-statefulset': {
    about:
      'A Parallel StatefulSet starts and stops its pods together but updates them one by one. Reverting a broken image frees it, and leaves an ordered one stuck.',
    objects: [
      node('n1'),
      statefulSet('parallel', 0, {}, PARALLEL),
      statefulSet('ordered', 0),
      statefulSet('rolled', 3, {}, PARALLEL),
      statefulSet('reverted', 2, {}, PARALLEL),
      statefulSet('wedged', 2),
    ],
    spec: {
      pods: [
        { image: 'reverted:2', startup: 'never' },
        { image: 'wedged:2', startup: 'never' },
        forApp('parallel', { startup: '10s' }),
        forApp('ordered', { startup: '10s' }),
        QUICK,
      ],
      steps: [
        ...['rolled', 'reverted', 'wedged'].map((name) => newImage('12s', `statefulset/${name}`)),
        scale('20s', 'statefulset/parallel', 5),
        scale('20s', 'statefulset/ordered', 5),
        ...['reverted', 'wedged'].map((name) => newImage('25s', `statefulset/${name}`, 1)),
      ],
      until: '46s',
    },
  },
  'scaled-mid-rollout': {
    about:
      'Scaling a stuck rollout shares the new pods between both ReplicaSets. A paused Deployment scales but does not roll, and a third image replaces the broken second first.',
    objects: [
      node('n1', { cpu: '16' }),
      deployment('shared', 10, {}, rolling({ maxSurge: 3, maxUnavailable: 2 })),
      deployment('paused', 2),
      deployment('rolled-over', 4),
    ],
    spec: {
      pods: [{ image: 'shared:2', startup: 'never' }, { image: 'rolled-over:2', startup: 'never' }, QUICK],
      steps: [
        { at: '10s', patch: { target: 'deployment/paused', merge: { spec: { paused: true } } } },
        ...['shared', 'paused', 'rolled-over'].map((name) => newImage('12s', `deployment/${name}`)),
        scale('20s', 'deployment/shared', 15),
        scale('20s', 'deployment/paused', 3),
        newImage('20s', 'deployment/rolled-over', 3),
      ],
      until: '45s',
    },
  },
  'applied-over-running': {
    about:
      'kubectl apply of an unchanged Deployment restarts nothing; a field that is taken out is gone, replicas too.',
    objects: [
      node('n1'),
      node('n2', { cpu: '64' }),
      deployment('unchanged', 2, on('n1')),
      deployment('freed', 1, { cpu: '2', ...on('n1') }),
      deployment('shrunk', 3, on('n1')),
    ],
    spec: {
      pods: [QUICK],
      steps: [
        { at: '8s', apply: deployment('unchanged', 2, on('n1')) },
        { at: '8s', apply: deployment('freed', 1, { cpu: '2' }) },
        { at: '8s', apply: deployment('shrunk', 3, on('n1'), { spec: { replicas: null } }) },
      ],
      until: '25s',
    },
  },
  'rollout-on-a-full-node': {
    about:
      'A Terminating pod keeps its room, so on a full node each successor waits for a shutdown; with no pod unavailable, for ever.',
    objects: [
      ...nodes(3),
      deployment('waiting', 1, { cpu: '4', ...on('n1') }, rolling({ maxSurge: 0, maxUnavailable: 1 })),
      deployment('stuck', 2, { cpu: '2', ...on('n2') }, { spec: { progressDeadlineSeconds: 20 } }),
      deployment('default', 4, { cpu: '1', ...on('n3') }),
    ],
    spec: {
      pods: [{ ...QUICK, shutdown: '10s' }],
      steps: ['waiting', 'stuck', 'default'].map((name) => ({ at: '10s', restart: `deployment/${name}` })),
      until: '42s',
    },
  },
  'daemonset-rollouts': {
    about:
      'A broken image stops a DaemonSet’s rollout after maxUnavailable pods, rounded up, and reverting it mends them. OnDelete waits.',
    objects: [
      ...nodes(5),
      daemonSet('broken', {}, { spec: { updateStrategy: { rollingUpdate: { maxUnavailable: '30%' } } } }),
      daemonSet('reverted'),
      daemonSet('surging', {}, { spec: { updateStrategy: { rollingUpdate: { maxSurge: 2, maxUnavailable: 0 } } } }),
      daemonSet('manual', {}, { spec: { updateStrategy: { type: 'OnDelete' } } }),
    ],
    tied: ['daemonset/broken'],
    spec: {
      pods: [{ image: 'broken:2', startup: 'never' }, { image: 'reverted:2', startup: 'never' }, QUICK],
      steps: [
        { at: '18s', cordon: 'n1' },
        ...['broken', 'reverted', 'surging', 'manual'].map((name) => newImage('20s', `daemonset/${name}`)),
        newImage('35s', 'daemonset/reverted', 1),
      ],
      until: '60s',
    },
  },
};
