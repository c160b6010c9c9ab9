import { describe, expect, test } from 'vitest';
import { deployment, job, nodes, patched } from '../support/builders.ts';
import { played } from '../support/played.ts';
import { annotated } from './support.ts';
import { found, judged, object, relabelled } from './surroundings.ts';

describe('an apply', () => {
  const versioned = (version) =>
    patched(deployment('web', 2, {}, relabelled({ version })), { spec: { selector: { matchLabels: { version } } } });
  const autoscaler = object('autoscaling/v2', 'HorizontalPodAutoscaler', 'web', {
    spec: { scaleTargetRef: { kind: 'Deployment', name: 'web' }, minReplicas: 4, maxReplicas: 8 },
  });

  test('that changes a selector is refused', () => {
    expect(judged('apply-refused', [versioned('2')], [...nodes(2), versioned('1')])).toMatchObject({
      found: ['error apply-refused deployment/web'],
      fix: 'leave spec.selector as the cluster has it',
    });
  });

  test.each([
    [
      'removes the count',
      deployment('web', 1, {}, { spec: { replicas: null } }),
      [],
      ['error apply-scales-down deployment/web'],
    ],
    ["resets an autoscaler's count", deployment('web', 3), [autoscaler], ['warning apply-scales-down deployment/web']],
    ['lowers its own count', deployment('web', 1), [], []],
  ])('that %s', (_, changed, more, expected) => {
    expect(found('apply-scales-down', [changed, ...more], [...nodes(2), deployment('web', 4)])).toEqual(expected);
  });

  test("whose claim exceeds a quota leaves the claim's pod Pending, until the quota is raised", () => {
    const claim = (name, storage) =>
      object('v1', 'PersistentVolumeClaim', name, {
        spec: { accessModes: ['ReadWriteMany'], resources: { requests: { storage } } },
      });
    const quota = object('v1', 'ResourceQuota', 'q', { spec: { hard: { 'requests.storage': '10Gi' } } });
    const web = deployment('web', 1, { volumes: [{ name: 'v', persistentVolumeClaim: { claimName: 'home' } }] });
    expect(judged('unschedulable', [quota, claim('home', '1Gi'), claim('unused', '10Gi'), web])).toMatchObject({
      found: ['error unschedulable deployment/web'],
      fix: 'raise the quota q to requests.storage=11Gi',
    });
  });
});

describe('a hook', () => {
  const hook = (each, phases, more = {}) => patched(each, annotated({ 'helm.sh/hook': phases, ...more }));
  const account = object('v1', 'ServiceAccount', 'app');
  const migrate = job('migrate', {}, { serviceAccountName: 'app' });

  test('runs in its order, and goes as its policy says', () => {
    const { timeline, objects } = played([
      hook(job('after'), 'post-install'),
      deployment('web'),
      hook(job('second'), 'pre-install', { 'helm.sh/hook-delete-policy': 'hook-succeeded' }),
      hook(job('z-first'), 'pre-install', { 'helm.sh/hook-weight': '-1' }),
      hook(job('never'), 'pre-upgrade'),
    ]);
    const created = timeline
      .filter(({ reason }) => reason === 'Created')
      .map(({ at, object }) => `${at} ${/\/(z-first|[a-z]+)-/.exec(object)?.[1]}`);
    expect(created).toEqual(['0 z-first', '70 second', '140 web', '140 after']);
    expect(objects.flatMap(({ kind, metadata }) => (kind === 'Job' ? metadata.name : []))).toEqual([
      'z-first',
      'after',
    ]);
  });

  test('that needs a ServiceAccount of the release fails the install, but no upgrade', () => {
    const release = [account, deployment('web'), hook(migrate, 'pre-install,pre-upgrade')];
    expect(judged('unschedulable', release)).toMatchObject({
      found: ['error unschedulable job/migrate'],
      fix: 'create serviceaccount/app as a hook, before this one',
    });
    expect(found('unschedulable', release, [...nodes(2), account, deployment('web')])).toEqual([]);
  });

  test("of Argo CD's may need what is in its own wave, but not what is in a later one", () => {
    const argo = (each, wave) =>
      patched(each, annotated({ 'argocd.argoproj.io/hook': 'PreSync', 'argocd.argoproj.io/sync-wave': wave }));
    expect(found('unschedulable', [argo(migrate, '1'), argo(account, '1')])).toEqual([]);
    expect(found('unschedulable', [argo(migrate, '1'), argo(account, '2')])).toHaveLength(1);
  });

  test.each(['post-install', 'pre-upgrade', 'pre-delete'])('for %s is found to fit nowhere', (phases) => {
    expect(found('unschedulable', [...nodes(2), hook(job('huge', {}, { cpu: '64' }), phases)])).toEqual([
      'error unschedulable job/huge',
    ]);
  });
});
