import { describe, expect, test } from 'vitest';
import { check } from '../../src/answers/check.ts';
import { fix } from '../../src/answers/fix.ts';
import type { Rule } from '../../src/drills/rules.ts';
import { Draft } from '../../src/fixes/draft.ts';
import { prepareObjects } from '../../src/manifests/objects.ts';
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

const object = (apiVersion: string, kind: string, name: string, rest: object, namespace = 'default') => ({
  apiVersion,
  kind,
  metadata: { name, namespace },
  ...rest,
});
const zoned = (count: number) => Array.from({ length: count }, (_, i) => node(`n${i + 1}`, { zone: 'abc'[i % 3] }));
const gpuNodes = (taints?: object[]) =>
  ['g1', 'g2', 'g3'].map((name) => node(name, { labels: { pool: 'gpu' }, taints }));
const withPool = [...nodes(2), ...gpuNodes([{ key: 'gpu', value: 'yes', effect: 'NoSchedule' }])];
const fastNodes = nodes(3, { labels: { disk: 'nvme' } });
const unequal = [node('big', { cpu: '64' }), ...nodes(2)];
const group = (spec = {}, name = 'pool') =>
  ours('NodeGroup', name, { size: 2, autoscale: { min: 1, max: 4 }, allocatable: { cpu: 4 }, ...spec });
const quota = (hard: object) => object('v1', 'ResourceQuota', 'q', { spec: { hard } });
const features = (data: object) => object('v1', 'ConfigMap', 'config-features', { data }, 'knative-serving');
const storageClass = {
  apiVersion: 'storage.k8s.io/v1',
  kind: 'StorageClass',
  metadata: { name: 'fast-ssd' },
  provisioner: 'disk.test',
  volumeBindingMode: 'WaitForFirstConsumer',
};
const MISTYPED = { nodeSelector: { disk: 'nvmee' } };
const EVERY_TAINT = { tolerations: [{ operator: 'Exists' }] };

function spread(app: string, topologyKey: string, more = {}) {
  const labelSelector = { matchLabels: { app } };
  return {
    topologySpreadConstraints: [
      { maxSkew: 1, topologyKey, whenUnsatisfiable: 'DoNotSchedule', labelSelector, ...more },
    ],
  };
}

function knative(podSpec = {}, minimum = '2') {
  const metadata = { annotations: { 'autoscaling.knative.dev/min-scale': minimum } };
  const spec = { template: { metadata, spec: { containers: [{ image: 'hello:1' }], ...podSpec } } };
  return object('serving.knative.dev/v1', 'Service', 'hello', { spec });
}

function cronJob(podSpec: object) {
  const template = { spec: job('nightly', {}, podSpec).spec.template.spec };
  return object('batch/v1', 'CronJob', 'nightly', {
    spec: { schedule: '@daily', jobTemplate: { spec: { backoffLimit: 2, template } } },
  });
}

function withDisk(storageClassName: string) {
  const spec = { accessModes: ['ReadWriteOnce'], storageClassName, resources: { requests: { storage: '1Gi' } } };
  return { spec: { volumeClaimTemplates: [{ metadata: { name: 'data' }, spec }] } };
}

function fixesFor(rule: Rule, objects: object[]) {
  const inputs = inputsOf(objects);
  const [finding] = check(inputs, { rules: [rule], runs: 2, fixes: 'warnings' }).findings;
  expect(finding?.rule).toBe(rule);
  return { inputs, fixes: finding?.fixes ?? [] };
}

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

describe.each(CURES)('%s', (rule, cases) => {
  test.each(cases)('%s', (_, objects, title) => {
    const { inputs, fixes } = fixesFor(rule, objects);
    expect(fixes[0]).toMatchObject({ title: expect.stringContaining(title), verified: true, writable: true });
    for (const { edits } of fixes.filter(({ writable }) => writable)) {
      const { objects: edited } = prepareObjects(new Draft(inputs, edits).inputs().applied, 'default');
      expect(check(inputsOf([...edited]), { rules: [rule], runs: 2, fixes: 'none' }).findings).toEqual([]);
    }
  });
});

describe('getting there', () => {
  test.each<[string, object, RegExp]>([
    ["a StatefulSet's Pending pod must be deleted", statefulSet('db', 2, MISTYPED), /delete pod\/db-0/],
    ["a Job's template is immutable", job('once', {}, MISTYPED), /job\/once exists, delete it first.*spec.template/],
    ["so is a Pod's spec", pod('lone', MISTYPED), /pod\/lone exists, delete it first/],
  ])('%s', (_, workload, step) => {
    expect(fixesFor('unschedulable', [...fastNodes, workload]).fixes[0]?.steps).toEqual([expect.stringMatching(step)]);
  });

  test("a Deployment's Pending pod needs no help", () => {
    expect(fixesFor('unschedulable', [...fastNodes, deployment('web', 2, MISTYPED)]).fixes[0]?.steps).toEqual([]);
  });

  test("a StatefulSet's old pod that repels the new one must be deleted too, and the scheduler notices late", () => {
    const [best] = fixesFor('unschedulable', [...nodes(3), statefulSet('db', 4, apart('db'))]).fixes;
    expect(best?.steps.join(' ')).toMatch(/delete pod\/db-3.*delete pod\/db-2.*retry after 5m/);
  });

  test('a policy needs the operator', () => {
    const { fixes } = fixesFor('scale-down-outage', [group(), deployment('web'), hpa('web', 1, 4)]);
    expect(fixes.find(({ title }) => title.includes('startBeforeEvict'))).toMatchObject({
      cost: expect.stringContaining('a pod serving throughout'),
      steps: [expect.stringContaining('operator')],
    });
  });
});

describe('what is left to a person', () => {
  test.each<[string, object[], string]>([
    [
      'dropping a selector',
      [...nodes(3), deployment('web', 2, { nodeSelector: { disk: 'nvme' } })],
      'only prefer nodes with disk=nvme',
    ],
    ['cutting a request', [...nodes(3), deployment('web', 2, { cpu: '6' })], 'from 6 to 4'],
    ['adding nodes', [...nodes(2), deployment('web', 5, { cpu: '1500m' })], 'add a node like n1'],
    ["raising a group's maximum", [group(), deployment('web', 9, { cpu: '2' })], 'let the group pool grow to 5 nodes'],
  ])('%s is offered, and never written', (_, objects, title) => {
    const { edits, unfixed } = fix(inputsOf(objects), { runs: 2, rules: ['unschedulable'] });
    expect(edits).toEqual([]);
    expect(unfixed[0]?.fixes[0]).toMatchObject({
      title: expect.stringContaining(title),
      verified: true,
      writable: false,
    });
  });

  test("a StatefulSet's data gets a disk only on request", () => {
    const containers = [{ name: 'main', image: 'db:1', volumeMounts: [{ name: 'data', mountPath: '/data' }] }];
    const { fixes } = fixesFor('drain-loses-data', [
      statefulSet('db', 2, { containers, volumes: [{ name: 'data', emptyDir: {} }] }),
    ]);
    expect(fixes).toMatchObject([{ writable: false, steps: [expect.stringContaining('volumeClaimTemplates')] }]);
  });

  test('where nothing helps, nothing is offered', () => {
    const containers = [{ name: 'main', image: 'train:1', resources: { limits: { 'nvidia.com/gpu': '1' } } }];
    expect(fixesFor('unschedulable', [...nodes(3), deployment('train', 1, { containers })]).fixes).toEqual([]);
  });
});

test('a fix that brings a new error is not offered', () => {
  // A second replica would end the outage, but on full nodes it could never be rolled out.
  const objects = [...nodes(2), deployment('web', 1, { cpu: '3' })];
  const titles = fixesFor('node-loss-outage', objects).fixes.map(({ title }) => title);
  expect(titles[0]).toBe('run 2 replicas and let one old pod stop first');
  expect(titles).not.toContain('run 2 replicas');
});

test('a workload that an operator owns is placed by a policy, and not edited', () => {
  const ownerReferences = [{ apiVersion: 'db.test/v1', kind: 'Database', name: 'db', uid: '1', controller: true }];
  const owned = deployment('db', 2, { nodeSelector: { pool: 'gpu' } }, { metadata: { ownerReferences } });
  const [best] = fixesFor('unschedulable', [...withPool, owned]).fixes;
  expect(best?.edits).toMatchObject([{ action: 'add', added: { kind: 'PlacementPolicy' } }]);
});

test('a pool that strangers enter can be dedicated without editing them', () => {
  const owner = deployment('train', 2, { nodeSelector: { pool: 'gpu' }, tolerations: [{ key: 'pool', value: 'gpu' }] });
  const { fixes } = fixesFor('placement-leak', [...nodes(2), ...gpuNodes(), owner, deployment('web', 3)]);
  expect(fixes.at(-1)?.edits).toMatchObject([
    { added: { spec: { dedicatedNodes: { nodeSelector: { pool: 'gpu' } } } } },
  ]);
});

test('where a replacement would wait for a node to boot, Headroom goes with startBeforeEvict', () => {
  const steady = group(
    { size: 0, autoscale: { min: 0, max: 2 }, bootTime: '8m', labels: { pool: 'steady' } },
    'steady',
  );
  const policy = ours('PlacementPolicy', 'first', {
    podSelector: { matchLabels: { app: 'web' } },
    startBeforeEvict: {},
  });
  const { fixes } = fixesFor('spot-outage', [
    ours('NodeGroup', 'spot', { size: 1, spot: true }),
    steady,
    policy,
    deployment('web'),
  ]);
  expect(fixes.find(({ title }) => title.includes('Headroom'))?.cost).toContain('a pod serving throughout');
});

test('fixes that need each other are all made, and then nothing is left', () => {
  const inputs = inputsOf([
    ...nodes(3),
    deployment('web', 3, apart('web')),
    budget('web', { maxUnavailable: 0 }),
    hpa('web', 3, 6),
  ]);
  const { fixed, unfixed, edits } = fix(inputs, { runs: 2 });
  expect(fixed.map(({ cures }) => cures[0]?.rule)).toEqual(
    expect.arrayContaining(['rollout-stuck', 'drain-blocked', 'scale-up-stuck']),
  );
  expect(unfixed).toEqual([]);
  expect(fix(new Draft(inputs, edits).inputs(), { runs: 2 })).toMatchObject({ fixed: [], unfixed: [] });
});

test('a fix within the manifests comes before one to an object that only the cluster has', () => {
  const cluster = [...nodes(3), budget('web', { minAvailable: '75%' })];
  const [finding] = check(inputsOf([deployment('web', 2)], cluster), { rules: ['drain-blocked'], runs: 2 }).findings;
  expect(finding?.fixes.map(({ title }) => title)).toEqual([
    'run 4 replicas',
    expect.stringContaining('let the budget'),
  ]);
});

test('curing warnings too leaves no two spread constraints that the API server would refuse', () => {
  const twice = {
    topologySpreadConstraints: [ZONE, HOST].flatMap((key) => spread('web', key).topologySpreadConstraints),
  };
  const inputs = inputsOf([...nodes(3, { zone: 'a' }), deployment('web', 3, twice)]);
  const { edits, unfixed } = fix(inputs, { runs: 2, warnings: true, rules: ['ineffective-constraint'] });
  expect([edits, unfixed[0]?.fixes[0]?.title]).toEqual([[], `take out the spread over ${ZONE}`]);
});

describe('a pool given as a NodeGroup', () => {
  const taints = [{ key: 'team', value: 'acme', effect: 'NoSchedule' }];
  const cluster = (labels?: object) => [
    ours('NodeGroup', 'general', { size: 2 }),
    ours('NodeGroup', 'acme', { size: 2, taints, labels }),
  ];
  const cured = (objects: any[]) => fix(inputsOf(objects), { runs: 2, warnings: true });

  test('is selected by a label that real nodes have', () => {
    const { fixed } = cured([...cluster({ size: 'big' }), deployment('web', 4, { tolerations: taints })]);
    expect(fixed.map((each) => each.fix.title)).toEqual(['select the pool, with size=big']);
  });

  test('and with none, the fix is told and not written', () => {
    const { edits, unfixed } = cured([...cluster(), deployment('web', 4, { tolerations: taints })]);
    expect(edits).toEqual([]);
    expect(unfixed[0]?.fixes[0]).toMatchObject({ writable: false, steps: [expect.stringContaining('only simulated')] });
  });

  test('is not given to a stranger that tolerated every taint', () => {
    const { edits, unfixed } = cured([...cluster({ size: 'big' }), deployment('web', 2, EVERY_TAINT)]);
    expect([edits.length > 0, unfixed]).toEqual([true, []]);
    expect(JSON.stringify(edits)).not.toMatch(/acme|nodeSelector/);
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
});
