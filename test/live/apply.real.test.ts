import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { applyOver } from '../../src/kube/apply.ts';
import { withDefaults } from '../../src/kube/defaults.ts';
import { isEqual, withValueAt } from '../../src/kube/json.ts';
import { withRecordedFields } from '../../src/kube/ownership.ts';
import { Trimmer } from '../../src/kube/trim.ts';
import { concealer } from '../../src/live/conceal.ts';
import { pathFor } from '../control-plane/api.ts';
import { ControlPlane } from '../control-plane/control-plane.ts';
import { describeReal } from '../control-plane/describe-real.ts';
import { asList, daemonSet, deployment, job, patched, statefulSet, template } from '../support/builders.ts';
import { chart, publishedWorkloads } from './workloads.ts';

const SALT = 'salt';
const relevantPart = (object: any) => new Trimmer().trimListed(object);
const POD = ['spec', 'template', 'spec'];
const MAIN = [...POD, 'containers', 0];

/** Each is one field of `chart`, set to another value or taken out. */
const EDITS: Record<string, [(string | number)[], unknown]> = {
  'nothing changed': [['metadata', 'labels'], undefined],
  'new image': [[...MAIN, 'image'], 'web:2'],
  'new env value': [[...MAIN, 'env', 0, 'value'], 'other'],
  'env removed': [[...MAIN, 'env', 0], undefined],
  'argument added': [[...MAIN, 'args', 1], '-v'],
  'probe removed': [[...MAIN, 'readinessProbe'], undefined],
  'limits removed': [[...MAIN, 'resources', 'limits'], undefined],
  'request respelled': [[...MAIN, 'resources', 'requests', 'cpu'], '500m'],
  'port removed': [[...MAIN, 'ports', 1], undefined],
  'container removed': [[...POD, 'containers', 1], undefined],
  'affinity removed': [[...POD, 'affinity'], undefined],
  'tolerations removed': [[...POD, 'tolerations'], undefined],
  'selector key removed': [[...POD, 'nodeSelector', 'pool'], undefined],
  'constraint removed': [[...POD, 'topologySpreadConstraints', 0], undefined],
  'volume source changed': [[...POD, 'volumes', 1], { name: 'scratch', secret: { secretName: 'web' } }],
  'annotation removed': [['spec', 'template', 'metadata', 'annotations'], { other: 'x' }],
  'strategy tuned': [['spec', 'strategy'], { rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } }],
  'replicas set': [['spec', 'replicas'], 2],
};

const slug = (title: string) => title.replaceAll(' ', '-');
const edited = Object.entries(EDITS).map(([title, [path, value]]) => withValueAt(chart(slug(title)), path, value));
const originals = Object.keys(EDITS).map((title) => chart(slug(title)));
const published = publishedWorkloads();

/** The forms in which an existing object reaches Stowage. */
const FORMS: Record<string, (object: any) => any> = {
  'kubectl get --show-managed-fields': (object) => object,
  'kubectl get': (object) => withValueAt(object, ['metadata', 'managedFields'], undefined),
  'a live cluster': relevantPart,
  'a snapshot': (object) => concealer(SALT)(relevantPart(object) as any),
  'a file with no record of ownership': (object) => withRecordedFields(object, undefined),
};

describeReal('against the API server and kubectl', () => {
  let plane: ControlPlane;
  beforeAll(async () => {
    plane = await ControlPlane.start();
  });
  afterAll(() => plane?.stop());

  async function kubectl(args: string[], objects?: object[]) {
    const { code, stdout, stderr } = await plane.kubectl(args, objects && asList(objects));
    expect(code, stderr).toBe(0);
    return stdout;
  }

  describe('withDefaults', () => {
    const named = (kind: string, apiVersion: string, body: object) => ({
      apiVersion,
      kind,
      metadata: { name: 'x' },
      ...body,
    });
    const claim = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
    const scaled = { scaleTargetRef: { kind: 'Deployment', name: 'x', apiVersion: 'apps/v1' }, maxReplicas: 3 };
    const failure = { rules: [{ action: 'Ignore', onPodConditions: [{ type: 'DisruptionTarget' }] }] };
    const quantities = ['0.1', '1500m', '1e3', '1000', '1000M', '2048Ki', '0.3Gi', '1073741824', '0', '12345678901'];
    const objects = [
      chart('chart'),
      deployment('recreate', 1, {}, { spec: { strategy: { type: 'Recreate' } } }),
      deployment('ephemeral', 1, { volumes: [{ name: 'v', ephemeral: { volumeClaimTemplate: { spec: claim } } }] }),
      ...quantities.map((memory, i) =>
        deployment(`quantity-${i}`, 1, {
          containers: [{ name: 'a', image: 'a', resources: { requests: { memory } } }],
        }),
      ),
      statefulSet('plain'),
      statefulSet('typed', 1, {}, { spec: { updateStrategy: { type: 'RollingUpdate' } } }),
      daemonSet('agent'),
      job('once'),
      job('queue', { parallelism: 2, podFailurePolicy: failure }),
      job('indexed', { completions: 2, completionMode: 'Indexed', backoffLimitPerIndex: 1 }),
      named('CronJob', 'batch/v1', {
        spec: { schedule: '@daily', jobTemplate: { metadata: {}, spec: job('x').spec } },
      }),
      named('ReplicationController', 'v1', { spec: { template: template('x') } }),
      named('HorizontalPodAutoscaler', 'autoscaling/v2', { spec: { ...scaled, behavior: { scaleDown: {} } } }),
      named('PersistentVolumeClaim', 'v1', { spec: claim }),
      named('LimitRange', 'v1', {
        spec: { limits: [{ type: 'Container', max: { cpu: '2' }, min: { memory: '1Mi' } }] },
      }),
      ...published,
    ];

    test.each(objects.map((object) => [object.kind, object.metadata.name, object]))(
      '%s %s',
      async (kind, _, object) => {
        let { spec } = await plane.api.create(object, '?dryRun=All');
        // These are not defaults: the API server generates them, or fills in what its Go types hold.
        if (kind === 'Job') {
          const labels = object.spec.template.metadata?.labels ?? null;
          spec = patched(patched(spec, { selector: null, template: { metadata: { labels: null } } }), {
            template: { metadata: { labels } },
          });
        }
        const defaulted: any = withDefaults(object);
        // Outside a pod template, nothing depends on how the API server spells an empty value or a claim.
        const comparable = (value: any) => ({ minReadySeconds: 0, ...value, volumeClaimTemplates: undefined });
        expect(comparable(defaulted.spec)).toEqual(comparable(spec));
        expect(withDefaults(defaulted)).toBe(defaulted);
      },
    );
  });

  describe.each([
    ['client-side', []],
    ['server-side', ['--server-side', '--force-conflicts']],
    ['helm', undefined],
  ])('applyOver, on what %s made', (namespace, flags) => {
    const existing = new Map<string, any>();
    const expected = new Map<string, any>();
    const byName = (list: string, into: Map<string, any>) => {
      for (const item of JSON.parse(list).items) into.set(item.metadata.name, item);
    };

    beforeAll(async () => {
      await kubectl(['create', 'namespace', namespace]);
      // Helm 3 creates and patches; its upgrades are the three-way merge of client-side apply.
      const helm = ['create', '--field-manager=helm'];
      await kubectl(
        [...(flags ? ['apply', ...flags] : helm), '-n', namespace, '-f', '-'],
        [...originals, ...published],
      );
      for (const { metadata } of originals) {
        const path = `${pathFor('Deployment', namespace)}/${metadata.name}`;
        const annotations = { 'kubectl.kubernetes.io/restartedAt': '2026-01-01T00:00:00Z' };
        await plane.api.call('PATCH', `${path}/scale?fieldManager=kube-controller-manager`, { spec: { replicas: 7 } });
        await plane.api.call('PATCH', `${path}?fieldManager=kubectl-rollout`, {
          spec: { template: { metadata: { annotations } } },
        });
      }
      byName(
        await kubectl(['get', 'deploy,sts,ds,job', '-n', namespace, '-o', 'json', '--show-managed-fields']),
        existing,
      );
      if (!flags)
        await kubectl(['apply', 'set-last-applied', '--create-annotation', '-n', namespace, '-f', '-'], originals);
      byName(await kubectl(['apply', ...(flags ?? []), '-n', namespace, '-f', '-', '-o', 'json'], edited), expected);
    });

    describe.each(Object.entries(FORMS))('read from %s', (form, read) => {
      test.each(edited.map((object) => [object.metadata.name, object]))('%s', (name, desired) => {
        const before = read(existing.get(name));
        const result: any = applyOver(before, desired, SALT);
        const real = expected.get(name);
        const rolls = !isEqual(real.spec.template, existing.get(name).spec.template);
        expect(!isEqual(result.spec.template, (withDefaults(before) as any).spec.template)).toBe(rolls);
        const hashesAlike = (spec: object) => JSON.stringify(concealer(SALT)(spec as any)).replace(/hashed:\w+/g, '');
        if (form === 'a snapshot')
          expect(JSON.parse(hashesAlike(result.spec))).toEqual(JSON.parse(hashesAlike(real.spec)));
        else expect(result.spec).toEqual(real.spec);
      });

      test.runIf(published.length > 0)('unchanged published workloads stay as they are', () => {
        for (const desired of published) {
          const before: any = withDefaults(read(existing.get(desired.metadata.name)));
          expect((applyOver(before, desired, SALT) as any).spec.template).toEqual(before.spec.template);
        }
      });
    });
  });
});
