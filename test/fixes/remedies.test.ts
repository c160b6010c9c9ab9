import { describe, expect, test } from 'vitest';
import { check } from '../../src/answers/check.ts';
import type { Rule } from '../../src/drills/rules.ts';
import { Draft } from '../../src/fixes/draft.ts';
import { prepareObjects } from '../../src/manifests/reading/objects.ts';
import { strategy } from '../check/support.ts';
import {
  apart,
  budget,
  daemonSet,
  deployment,
  HOST,
  job,
  node,
  nodes,
  ours,
  patched,
  pod,
  statefulSet,
  ZONE,
} from '../support/builders.ts';
import { inputsOf } from '../support/inputs.ts';
import { hpa } from '../support/played.ts';

import {
  cronJob,
  EVERY_TAINT,
  fastNodes,
  features,
  fixesFor,
  group,
  knative,
  MISTYPED,
  object,
  quota,
  spread,
  storageClass,
  unequal,
  withDisk,
  withPool,
  zoned,
} from './situations.ts';

/** The situation, its objects, and what the best fix's title says. */
type Case = [string, object[], string];

const CURES: [Rule, Case[]][] = [
  [
    'unschedulable',
    [
      [
        'a slip that hides a missing toleration',
        [...withPool, deployment('web', 2, { nodeSelector: { pool: 'gpuu' } })],
        'write pool=gpu for pool=gpuu and tolerate gpu=yes:NoSchedule',
      ],
      ["a slip in a CronJob's template", [...fastNodes, cronJob(MISTYPED)], 'write disk=nvme'],
      [
        'a mistyped StorageClass',
        [...nodes(3), storageClass, statefulSet('db', 2, {}, withDisk('fast-sdd'))],
        'write fast-ssd',
      ],
      [
        'a PriorityClass that is not there',
        [...nodes(3), deployment('web', 2, { priorityClassName: 'high' })],
        'add the PriorityClass high',
      ],
      [
        'more replicas than nodes',
        [...nodes(3), deployment('web', 4, apart('web'))],
        'make the anti-affinity a preference',
      ],
      ['more replicas than zones', [...zoned(6), deployment('web', 4, apart('web', ZONE))], `to ${HOST}`],
      [
        'fewer zones than minDomains',
        [...zoned(3), deployment('web', 4, spread('web', ZONE, { minDomains: 5 }))],
        'take minDomains out',
      ],
      [
        'a small quota',
        [...nodes(3), quota({ pods: '2', 'requests.memory': '300Mi' }), deployment('web', 4)],
        'pods=5 and requests.memory=640Mi',
      ],
      ['a quota on limits', [...nodes(3), quota({ 'limits.cpu': '4' }), deployment('web', 2)], 'state limits.cpu'],
      [
        "a LimitRange's minimum",
        [
          ...nodes(3),
          object('v1', 'LimitRange', 'range', { spec: { limits: [{ type: 'Container', min: { cpu: '200m' } }] } }),
          deployment('web', 2),
        ],
        'LimitRange',
      ],
      [
        'a Knative Service that lacks a toleration, and its flag',
        [
          ...withPool,
          features({ 'kubernetes.podspec-nodeselector': 'enabled' }),
          knative({ nodeSelector: { pool: 'gpu' } }),
        ],
        'and enable kubernetes.podspec-tolerations',
      ],
      [
        'a heavy init container',
        [
          ...fastNodes,
          group({ size: 0, autoscale: { min: 0, max: 2 }, allocatable: { cpu: 32 }, labels: { pool: 'big' } }),
          storageClass,
          statefulSet(
            'db',
            1,
            {
              nodeSelector: { disk: 'nvme' },
              initContainers: [
                {
                  name: 'restore',
                  image: 'restore:1',
                  resources: { requests: { cpu: '16' } },
                  volumeMounts: [{ name: 'data', mountPath: '/data' }],
                },
              ],
            },
            withDisk('fast-ssd'),
          ),
        ],
        'stageInit',
      ],
    ],
  ],
  [
    'rollout-stuck',
    [
      ['full nodes', [...nodes(2), deployment('web', 2, { cpu: '3' })], 'let one old pod stop first'],
      [
        'a daemon that surges onto its own port',
        [
          ...nodes(3),
          daemonSet(
            'proxy',
            { containers: [{ name: 'main', image: 'proxy:1', ports: [{ containerPort: 80, hostPort: 80 }] }] },
            { spec: { updateStrategy: { rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } } } },
          ),
        ],
        "stop each node's old pod first",
      ],
    ],
  ],
  [
    'rollout-outage',
    [
      [
        'all may be unavailable',
        [...nodes(3), deployment('web', 3, {}, strategy({ maxUnavailable: '100%' }))],
        'start a new pod before',
      ],
    ],
  ],
  ['rollout-skew', [['old pods count', [...zoned(3), deployment('web', 3, spread('web', ZONE))], 'matchLabelKeys']]],
  [
    'drain-blocked',
    [
      [
        'one replica that must stay',
        [...nodes(3), deployment('web'), budget('web', { minAvailable: 1 })],
        'run 2 replicas',
      ],
      [
        'the same, with state',
        [...nodes(3), statefulSet('web'), budget('web', { minAvailable: 1 })],
        'allow one pod to be away',
      ],
      [
        'the same, with no controller',
        [...nodes(3), pod('web'), budget('web', { minAvailable: 1 })],
        'minAvailable of 0',
      ],
      [
        "an HPA's minimum",
        [...nodes(3), deployment('web', 3), budget('web', { minAvailable: 2 }), hpa('web', 2, 5)],
        'allow one pod to be away',
      ],
      [
        'two budgets',
        [
          ...nodes(3),
          deployment('web', 3),
          deployment('api', 2),
          budget('web', { maxUnavailable: 1 }),
          patched(budget('all', { maxUnavailable: 1 }), { spec: { selector: { matchLabels: null } } }),
        ],
        'leave its pods to the budget web alone',
      ],
    ],
  ],
  [
    'scale-up-stuck',
    [['too few nodes', [...nodes(2), deployment('web', 2, { cpu: '1' }), hpa('web', 2, 12)], 'maximum to 8']],
  ],
  ['drain-outage', [['a Knative Service at one pod', [...nodes(3), knative({}, '1')], 'run 2 replicas']]],
  [
    'node-loss-outage',
    [
      [
        'a spread over one domain',
        [
          node('big', { cpu: '64', zone: 'a' }),
          ...nodes(2, { zone: 'a' }),
          deployment('web', 2, { cpu: '1', ...spread('web', ZONE) }),
        ],
        `to ${HOST}`,
      ],
    ],
  ],
  [
    'scale-down-outage',
    [['the last replica', [group(), deployment('web', 2), hpa('web', 1, 4)], 'run at least 2 replicas']],
  ],
  [
    'scale-down-blocked',
    [
      [
        'scratch space',
        [group(), deployment('web', 1, { volumes: [{ name: 'tmp', emptyDir: {} }] })],
        'mark it safe to evict',
      ],
    ],
  ],
  [
    'spot-outage',
    [
      [
        'steady nodes to spare',
        [
          ours('NodeGroup', 'spot', { size: 2, spot: true, labels: { 'karpenter.sh/capacity-type': 'spot' } }),
          group({ size: 0, autoscale: { min: 0, max: 2 } }),
          deployment('web'),
        ],
        'keep off spot nodes',
      ],
    ],
  ],
  [
    'job-retries-same-node',
    [
      ['a Job', [...unequal, job('solve', { backoffLimit: 2 }, { cpu: '2' })], 'retryElsewhere'],
      [
        'a CronJob without labels, that restarts in place',
        [...unequal, cronJob({ cpu: '2', restartPolicy: 'OnFailure' })],
        'retryElsewhere',
      ],
    ],
  ],
  [
    'drain-returns',
    [
      [
        'a blanket toleration',
        [...unequal, deployment('web', 1, { cpu: '2', ...EVERY_TAINT })],
        'tolerate taints by name',
      ],
    ],
  ],
  [
    'node-loss-stuck',
    [
      [
        'endless patience',
        [
          ...nodes(3),
          deployment('web', 2, {
            tolerations: [{ key: 'node.kubernetes.io/unreachable', operator: 'Exists', effect: 'NoExecute' }],
          }),
        ],
        'after 300 seconds',
      ],
    ],
  ],
  [
    'placement-leak',
    [['a stranger in a pool', [...withPool, deployment('web', 3, EVERY_TAINT)], 'keep off the nodes with pool=gpu']],
  ],
  [
    'ineffective-constraint',
    [
      ["another's selector", [...nodes(3), deployment('web', 3, spread('frontend', HOST))], 'select app=web'],
      [
        'a budget that allows everything',
        [...nodes(3), deployment('web', 3), budget('web', { minAvailable: 0 })],
        'allow only one pod',
      ],
    ],
  ],
];

/** The situations whose best fix corrects a slip, or keeps the workload serving. Every other takes --unsafe. */
const SAFE = [
  'a slip that hides a missing toleration',
  "a slip in a CronJob's template",
  'a mistyped StorageClass',
  'full nodes',
  'a daemon that surges onto its own port',
  'all may be unavailable',
  'old pods count',
  "an HPA's minimum",
  'two budgets',
  'a spread over one domain',
  "another's selector",
];

describe.each(CURES)('%s', (rule, cases) => {
  test.each(cases)('%s', (name, objects, title) => {
    const { inputs, fixes } = fixesFor(rule, objects);
    const writable = SAFE.includes(name);
    expect(fixes[0]).toMatchObject({
      title: expect.stringContaining(title),
      verified: true,
      writable,
      unsafe: !writable,
    });
    for (const { edits } of fixes.filter((fix) => fix.writable || fix.unsafe)) {
      const { objects: edited } = prepareObjects(new Draft(inputs, edits).inputs().applied, 'default');
      expect(check(inputsOf([...edited]), { rules: [rule], runs: 2, fixes: 'none' }).findings).toEqual([]);
    }
  });
});

describe('where the plain cure needs more', () => {
  test("a StatefulSet's only running pod is deleted by hand, and the cost says that nothing serves meanwhile", () => {
    const { fixes } = fixesFor('unschedulable', [...nodes(3, { zone: 'a' }), statefulSet('db', 3, apart('db', ZONE))]);
    expect(fixes[0]).toMatchObject({
      title: `change the topologyKey from ${ZONE} to ${HOST}`,
      verified: true,
      cost: expect.stringContaining('no pod serving for'),
      steps: expect.arrayContaining([expect.stringContaining('delete pod/db-0')]),
    });
  });

  test('replicas on the only node are told to get a second', () => {
    const { fixes } = fixesFor('node-loss-outage', [node('n1'), deployment('web', 3)]);
    expect(fixes[0]).toMatchObject({
      title: expect.stringContaining('add a node like n1'),
      verified: true,
      writable: false,
    });
  });

  test('replicas that share a ReadWriteOnce disk are kept on its node', () => {
    const claim = object('v1', 'PersistentVolumeClaim', 'data', withDisk('fast-ssd').spec.volumeClaimTemplates[0]);
    const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }];
    const objects = [...nodes(3), storageClass, claim, deployment('web', 2, { volumes })];
    expect(fixesFor('rollout-stuck', objects).fixes[0]).toMatchObject({
      title: expect.stringContaining('keep the pods on one node'),
      verified: true,
    });
  });

  test('where an autoscaler has one node, only minDomains makes it add the second', () => {
    const { fixes } = fixesFor('node-loss-outage', [group({ size: 1 }), deployment('web', 2)]);
    expect(fixes.find(({ title }) => title.includes('at least 2'))).toMatchObject({ verified: true, unsafe: true });
    expect(fixes.map(({ title }) => title)).not.toContain('spread the pods over nodes');
  });
});
