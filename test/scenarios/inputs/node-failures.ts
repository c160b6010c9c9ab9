import { daemonSet, deployment, job, node, nodes, pod, statefulSet, ZONE } from '../../support/builders.ts';
import { forApp, leavesAfter, on, type Probe, prefers, priorityClass, QUICK, wholeZone, zoneOf } from './probe.ts';

/** One pod that starts on the node, and asks to leave 10 s after the node is found dead. */
function eager(name: string, home: string, podSpec = {}) {
  return deployment(name, 1, { ...prefers(home), ...leavesAfter(10), ...podSpec });
}

export const NODE_FAILURES: Record<string, Probe> = {
  'zone-loss': {
    about:
      'A whole zone dies while another lives: its nodes are tainted one every 10 s. web is back with the first, and filler is preempted by the last.',
    clocks: ['heartbeat'],
    objects: [
      ...zoneOf('a', 6, { cpu: '1' }),
      node('b1', { zone: 'b', cpu: '6' }),
      priorityClass('filler', -1),
      deployment('web', 6, { cpu: '1', ...prefers('a', ZONE), ...leavesAfter(10) }),
      deployment('filler', 1, { cpu: '1', ...on('b1'), priorityClassName: 'filler' }),
    ],
    spec: { pods: [QUICK], steps: [{ at: '15s', fail: wholeZone('a') }], until: '170s' },
  },
  'zone-eviction-brake': {
    about:
      'With 3 of a small zone’s 4 nodes down, nothing is evicted from it; once one is back, evictions from the other two go ahead.',
    clocks: ['heartbeat'],
    objects: [
      ...zoneOf('a', 4),
      node('b1', { zone: 'b' }),
      eager('returns', 'a1'),
      eager('second', 'a2', { cpu: '200m' }),
      eager('third', 'a3', { cpu: '200m' }),
    ],
    tied: ['deployment/second', 'deployment/third'],
    spec: {
      pods: [QUICK],
      steps: [...['a1', 'a2', 'a3'].map((fail) => ({ at: '15s', fail })), { at: '2m10s', recover: 'a1' }],
      until: '3m10s',
    },
  },
  'every-node-down': {
    about: 'With every node down nothing is evicted. When one comes back, the pods of the other move to it.',
    clocks: ['heartbeat'],
    objects: [...nodes(2), eager('returns', 'n1'), eager('moves', 'n2'), daemonSet('agent')],
    spec: {
      pods: [QUICK],
      steps: [
        { at: '15s', fail: 'n1' },
        { at: '15s', fail: 'n2' },
        { at: '2m10s', recover: 'n1' },
      ],
      until: '3m40s',
    },
  },
  'node-recovery': {
    about:
      'A node that is back before it is missed, one back before its pod’s toleration ends, and one back after the eviction, which frees a StatefulSet.',
    clocks: ['heartbeat'],
    objects: [
      ...nodes(2),
      // Within one zone, the order in which nodes are tainted is a matter of chance.
      node('n3', { zone: 'apart' }),
      ...['s1', 's2', 's3'].map((name) => node(name)),
      eager('blip', 'n1'),
      deployment('tolerant', 1, { ...prefers('n2'), ...leavesAfter(60) }),
      eager('evicted', 'n3'),
      statefulSet('db', 1, { ...prefers('n3'), ...leavesAfter(10) }),
    ],
    tied: ['deployment/evicted', 'statefulset/db'],
    spec: {
      pods: [QUICK],
      steps: [
        ...['n1', 'n2', 'n3'].map((fail) => ({ at: '15s', fail })),
        { at: '35s', recover: 'n1' },
        { at: '100s', recover: 'n2' },
        { at: '125s', recover: 'n3' },
      ],
      until: '160s',
    },
  },
  'node-removed': {
    about: 'The pods of a deleted Node linger until the garbage collector has waited out its quarantine.',
    clocks: ['podGarbageCollection'],
    objects: [
      ...nodes(2),
      deployment('web', 1, prefers('n1')),
      statefulSet('db', 1, prefers('n1')),
      daemonSet('agent'),
      job('batch', {}, prefers('n1')),
    ],
    spec: { pods: [forApp('batch', { runFor: '10m' }), QUICK], steps: [{ at: '15s', remove: 'n1' }], until: '2m' },
  },
  'no-execute-taint': {
    about: 'A NoExecute taint evicts at once, after tolerationSeconds, or never; a DaemonSet’s pod goes too.',
    objects: [
      ...nodes(2),
      deployment('at-once', 1, prefers('n1')),
      deployment('later', 1, { ...on('n1'), ...leavesAfter(20, 'repair') }),
      deployment('never', 1, { ...on('n1'), tolerations: [{ key: 'repair', operator: 'Exists' }] }),
      daemonSet('agent'),
    ],
    spec: { pods: [QUICK], steps: [{ at: '10s', taint: { node: 'n1', taint: 'repair=yes:NoExecute' } }], until: '43s' },
  },
  'node-name-does-not-fit': {
    about:
      'The kubelet fails a pod that names a node without room for it, and a Job uses up its retries that way. A cordon stops neither.',
    objects: [...nodes(2), deployment('resident', 1, { cpu: '3', ...on('n1') })],
    spec: {
      pods: [{ ...QUICK, runFor: '2s' }],
      steps: [
        { at: '8s', cordon: 'n1' },
        { at: '8s', apply: pod('too-big', { cpu: '2', nodeName: 'n1' }) },
        { at: '10s', apply: job('squeezed', { backoffLimit: 1 }, { cpu: '2', nodeName: 'n1' }) },
        { at: '10s', apply: pod('fits', { cpu: '1', nodeName: 'n1' }) },
      ],
      until: '40s',
    },
  },
  'tuned-timings': {
    about: 'A shorter grace period and default toleration bring the replacement forward.',
    clocks: ['heartbeat'],
    objects: [...nodes(2), deployment('web', 1, prefers('n1'))],
    spec: {
      cluster: { nodeMonitorGracePeriod: '25s', defaultUnreachableToleration: '15s' },
      pods: [QUICK],
      steps: [{ at: '10s', fail: 'n1' }],
      until: '80s',
    },
  },
  'snapshot-with-dead-node': {
    about:
      'When the snapshot is taken, one pod has left a dead node, one has most of its toleration behind it, and one has not.',
    snapshotAt: '110s',
    clocks: ['heartbeat'],
    objects: [
      ...nodes(2),
      eager('left', 'n1'),
      deployment('leaving', 1, { ...prefers('n1'), ...leavesAfter(75) }),
      deployment('staying', 1, prefers('n1')),
      statefulSet('db', 1, { ...prefers('n1'), ...leavesAfter(10) }),
    ],
    spec: { pods: [QUICK], steps: [{ at: '10s', fail: 'n1' }], until: '165s' },
  },
};
