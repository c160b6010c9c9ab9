import { describe, expect, test } from 'vitest';
import { prepareObjects } from '../../src/manifests/reading/objects.ts';
import { apart, budget, deployment, node, nodes, statefulSet } from '../support/builders.ts';
import { played } from '../support/played.ts';
import { annotated, brief, findingsOf } from './support.ts';
import { found, judged, object, relabelled, running, service } from './surroundings.ts';

describe('a quorum', () => {
  const twoZones = [node('n1', { zone: 'a' }), node('n2', { zone: 'a' }), node('n3', { zone: 'b' })];
  const members = (podSpec, patch = {}) => statefulSet('db', 3, { ...podSpec, ...apart('db') }, patch);
  const LOST = ['warning zone-loss-outage statefulset/db'];

  test.each([
    ['quay.io/coreos/etcd:v3.6.0', {}, LOST],
    ['bitnami/zookeeper@sha256:abc', {}, LOST],
    ['localhost:5000/consul:1', {}, LOST],
    ['nats:2', {}, LOST],
    ['rabbitmq:4-management', {}, LOST],
    ['mongo:8', {}, LOST],
    ['bitnami/mariadb-galera:12', {}, LOST],
    ['redis:8', { ports: [{ containerPort: 26379 }] }, LOST],
    ['apache/kafka:4', { ports: [{ name: 'controller', containerPort: 9093 }] }, LOST],
    ['apache/kafka:4', {}, []],
    ['redis:8', {}, []],
    ['hashicorp/vault:1', {}, []],
    ['etcd-backup:1', {}, []],
  ])('%s %j with two of three members in one zone gives %j', (image, more, expected) => {
    expect(found('zone-loss-outage', [...twoZones, members(running(image, more))])).toEqual(expected);
  });

  test.each([
    ['etcd:3', '1', []],
    ['app:1', 'majority', LOST],
    ['app:1', '2', LOST],
    ['app:1', '33%', []],
    ['app:1', '50%', LOST],
  ])('%s with a min-serving of %s gives %j', (image, value, expected) => {
    const set = members(running(image), annotated({ 'stowage.dev/min-serving': value }));
    expect(found('zone-loss-outage', [...twoZones, set])).toEqual(expected);
  });

  test('a min-serving that is no number of pods is refused', () => {
    expect(() =>
      prepareObjects([deployment('web', 1, {}, annotated({ 'stowage.dev/min-serving': 'most' }))], 'default'),
    ).toThrow(/is no number of pods/);
  });

  test('of two members has no spare, says how it was recognised, and is cured by a third', () => {
    const { found, fix, finding } = judged('rollout-outage', [...nodes(3), statefulSet('db', 2, running('etcd:3'))]);
    expect([found, fix]).toEqual([['error rollout-outage statefulset/db'], 'run 3 replicas']);
    expect(finding.explanation).toContain('quorum of etcd members');
  });

  test('counts an arbiter as a member', () => {
    const set = statefulSet('db', 2, running('mongo:8'));
    expect(found('rollout-outage', [...nodes(3), set])).toHaveLength(1);
    expect(
      brief(
        findingsOf([...nodes(3), set, statefulSet('db-arbiter', 1, running('mongo:8'))], [], {
          rules: ['rollout-outage'],
        }),
      ),
    ).toEqual(['note rollout-outage statefulset/db-arbiter']);
  });

  test('that grows is not down while its new members start', () => {
    const findings = findingsOf(
      [statefulSet('db', 3, running('etcd:3'))],
      [...nodes(3), statefulSet('db', 1, running('etcd:3'))],
      { rules: ['rollout-outage'] },
    );
    expect(findings).toEqual([]);
  });

  test('is never lost to a fix', () => {
    const closed = [
      ...nodes(3),
      statefulSet('db', 2, { ...running('etcd:3'), ...apart('db') }),
      budget('db', { minAvailable: 2 }),
    ];
    const { finding } = judged('drain-blocked', closed);
    expect(finding.fixes.map(({ title }) => title)).toEqual(['run 3 replicas']);
  });
});

describe('a Service', () => {
  const pair = ['n1', 'n2'].map((name, i) =>
    deployment(`web${i}`, 1, { nodeSelector: { 'kubernetes.io/hostname': name } }, relabelled({ tier: 'web' })),
  );

  test('lets the workloads behind it back each other up, unless it is headless or one has a Service of its own', () => {
    const down = (...services) => found('node-loss-outage', [...nodes(2), ...pair, ...services]).length;
    expect(down()).toBe(2);
    expect(down(service('web', { tier: 'web' }))).toBe(0);
    expect(down(service('web', { tier: 'web' }, { clusterIP: 'None' }))).toBe(2);
    expect(down(service('web', { tier: 'web' }), service('first', { app: 'web0' }))).toBe(1);
  });

  test('that selects no pod is pointed at the workload of its name', () => {
    expect(judged('no-endpoints', [deployment('web'), service('web', { name: 'web' })])).toMatchObject({
      found: ['warning no-endpoints service/web'],
      fix: 'select the pods of deployment/web',
    });
  });

  test.each([
    ['an idle workload', deployment('api', 0)],
    ['a custom resource', object('example.com/v1', 'Widget', 'api')],
  ])('is not blamed where %s may make its pods', (_, maker) => {
    expect(found('no-endpoints', [deployment('web'), maker, service('api', { app: 'api' })])).toEqual([]);
  });

  test('whose selector changes with the labels of its pods is without endpoints meanwhile', () => {
    const release = (version, selector) => [
      deployment('web', 2, {}, relabelled({ version })),
      service('web', selector),
    ];
    const [outage] = findingsOf(release('2', { version: '2' }), [...nodes(2), ...release('1', { version: '1' })], {
      rules: ['rollout-outage'],
    });
    expect(outage).toMatchObject({ severity: 'error', workload: 'deployment/web', downtimeSeconds: 10 });
    expect(
      found('rollout-outage', release('2', { app: 'web' }), [...nodes(2), ...release('1', { version: '1' })]),
    ).toEqual([]);
  });
});

describe('a webhook that fails closed', () => {
  const gate = (name, replicas, settings = {}) => [
    deployment(name, replicas, apart(name)),
    service(name, { app: name }),
    object('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration', name, {
      webhooks: [
        {
          name: `${name}.example.com`,
          rules: [{ apiGroups: [''], operations: ['CREATE'], resources: ['pods'] }],
          clientConfig: { service: { namespace: 'default', name } },
          ...settings,
        },
      ],
    }),
  ];
  const sparing = (name) => ({
    objectSelector: { matchExpressions: [{ key: 'app', operator: 'NotIn', values: [name] }] },
  });

  test('and covers its own pods is a deadlock', () => {
    expect(judged('webhook-deadlock', gate('gate', 2))).toMatchObject({
      found: ['error webhook-deadlock deployment/gate'],
      fix: 'let the webhook pass over the namespace default',
    });
    expect(found('webhook-deadlock', gate('gate', 2, sparing('gate')))).toEqual([]);
    expect(found('webhook-deadlock', gate('gate', 2, { failurePolicy: 'Ignore' }))).toEqual([]);
  });

  test('and covers the pods of another that covers its own is one too', () => {
    expect(found('webhook-deadlock', [...gate('a', 2, sparing('a')), ...gate('b', 2, sparing('b'))])).toHaveLength(2);
  });

  test('and runs once keeps others out while it is down', () => {
    expect(judged('webhook-outage', gate('gate', 1, sparing('gate')))).toMatchObject({
      found: ['warning webhook-outage deployment/gate'],
      fix: 'run 2 replicas',
    });
    expect(found('webhook-outage', gate('gate', 2, sparing('gate')))).toEqual([]);
  });

  test('is listed as not modelled if it mutates pods', () => {
    const mutating = gate('gate', 2).map((each) =>
      each.webhooks ? { ...each, kind: 'MutatingWebhookConfiguration' } : each,
    );
    expect(played(mutating).notModelled).toMatchObject([{ object: 'mutatingwebhookconfiguration/gate' }]);
    expect(played(gate('gate', 2)).notModelled).toEqual([]);
  });
});
