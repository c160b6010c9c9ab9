import { afterAll, beforeAll, expect, test } from 'vitest';
import { admitPod, validatePod } from '../../src/control/admission/index.ts';
import { Store } from '../../src/control/store.ts';
import { milliValue } from '../../src/kube/quantity.ts';
import { Cluster } from '../../src/scheduler/cluster.ts';
import { ApiError } from '../control-plane/api.ts';
import { ControlPlane } from '../control-plane/control-plane.ts';
import { describeReal } from '../control-plane/describe-real.ts';
import { eventually } from '../control-plane/processes.ts';
import { pod } from '../support/builders.ts';
import { randomLimitRange, randomQuota } from './generator/admission.ts';
import { Dice } from './generator/dice.ts';
import { randomPod } from './generator/pods.ts';
import { FIXTURES, HOST, object } from './generator/vocabulary.ts';

const plain = (value: unknown) => JSON.parse(JSON.stringify(value));

/** What admission decides, in one spelling. */
function essence({ spec }: any) {
  const amounts = (list = {}) =>
    Object.fromEntries(Object.entries<string>(list).map(([name, quantity]) => [name, milliValue(quantity)]));
  const resources = (holder: any) => ({
    requests: amounts(holder.resources?.requests),
    limits: amounts(holder.resources?.limits),
  });
  const {
    priority,
    priorityClassName,
    preemptionPolicy,
    nodeSelector,
    tolerations,
    affinity,
    topologySpreadConstraints,
  } = spec;
  return plain({
    ...{
      priority,
      priorityClassName,
      preemptionPolicy,
      nodeSelector,
      tolerations,
      affinity,
      topologySpreadConstraints,
    },
    ...resources(spec),
    overhead: amounts(spec.overhead),
    containers: [...spec.containers, ...(spec.initContainers ?? [])].map((container) => ({
      ...resources(container),
      hostPorts: container.ports?.map(({ hostPort }: any) => hostPort),
    })),
  });
}

/** The API server lists several faults in no fixed order. */
function refused(code: number, message: string) {
  const [, lead = message, faults = ''] = /^(.*? is \w+: )\[(.*)\]$/.exec(message) ?? [];
  return {
    code,
    message:
      lead +
      faults
        .split(/, (?!but)/)
        .sort()
        .join(', '),
  };
}

describeReal('admission, beside the real API server', () => {
  let plane: ControlPlane;
  const view = new Store();

  async function create(written: any) {
    const wanted = plain(written);
    await plane.api.create(wanted);
    view.put(wanted);
    if (wanted.kind !== 'ResourceQuota') return;
    const { hard } = wanted.spec;
    await plane.api.patch(
      wanted,
      { status: { hard, used: Object.fromEntries(Object.keys(hard).map((name) => [name, '0'])) } },
      'status',
    );
  }

  function real(written: any, query = '') {
    return plane.api.create(written, query).then(essence, (error) => {
      if (!(error instanceof ApiError)) throw error;
      return refused(error.code, error.message.replace(/^\d+: /, ''));
    });
  }

  function ours(written: any) {
    const reply = admitPod(written, view);
    if (!reply.ok) return refused(reply.code, reply.message);
    const again = admitPod(reply.object, view);
    expect(again.ok && again.object).toBe(reply.object);
    const refusal = validatePod(reply.object, view);
    if (refusal) return refused(refusal.code, refusal.message);
    view.put(reply.object);
    return essence(reply.object);
  }

  /** The plugins read caches, which have caught up once they hold an object that was written last. */
  async function catchUp(namespace: string) {
    const metadata = { name: 'last', namespace };
    await create(object('v1', 'Namespace', { name: namespace }));
    await create(object('v1', 'ResourceQuota', metadata, { spec: { hard: { pods: '0' } } }));
    await eventually('the quota cache', async () =>
      /exceeded quota/.test((await real(pod('p', {}, { metadata }), '?dryRun=All')).message),
    );
  }

  beforeAll(async () => {
    plane = await ControlPlane.start({ apiServerFlags: ['--enable-admission-plugins=PodNodeSelector'] });
    const pinned = { handler: 'pinned', scheduling: { nodeSelector: { disk: 'ssd' } } };
    const annotations = { 'scheduler.alpha.kubernetes.io/node-selector': 'disk=ssd, team = a' };
    for (const fixture of FIXTURES) await create(fixture);
    await create(object('node.k8s.io/v1', 'RuntimeClass', { name: 'pinned' }, pinned));
    await create(object('v1', 'Namespace', { name: 'fenced', annotations }));
    await create(object('scheduling.k8s.io/v1', 'PriorityClass', { name: 'usual' }, { value: 7, globalDefault: true }));
    await eventually('the priority cache', async () => (await real(pod('p'), '?dryRun=All')).priority === 7);
  }, 240_000);
  afterAll(() => plane?.stop());

  const keyed = (labelSelector: object) => ({ topologyKey: HOST, labelSelector, matchLabelKeys: ['app'] });
  const byExpression = keyed({ matchExpressions: [{ key: 'app', operator: 'In', values: ['web'] }] });
  const byLabel = keyed({ matchLabels: { app: 'web' } });
  const repelled = {
    requiredDuringSchedulingIgnoredDuringExecution: [byLabel],
    preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 1, podAffinityTerm: byExpression }],
  };

  test.for<[string, object, number | undefined, string?]>([
    ['a missing PriorityClass', { priorityClassName: 'nope' }, 403],
    ['a system PriorityClass', { priorityClassName: 'system-node-critical' }, undefined],
    ['a priority that its class does not give', { priority: 3 }, 403],
    ['a preemption policy that its class does not give', { preemptionPolicy: 'Never' }, 403],
    ['a missing RuntimeClass', { runtimeClassName: 'nope' }, 403],
    ["a RuntimeClass's node selector", { runtimeClassName: 'pinned', nodeSelector: { a: 'b' } }, undefined],
    ['a clash with that selector', { runtimeClassName: 'pinned', nodeSelector: { disk: 'hdd' } }, 403],
    ["overhead unlike the RuntimeClass's", { runtimeClassName: 'sandbox', overhead: { cpu: '1' } }, 403],
    ['overhead that the RuntimeClass lacks', { runtimeClassName: 'pinned', overhead: { cpu: '1' } }, 403],
    ['overhead with no RuntimeClass', { overhead: { cpu: '1' } }, 403],
    ["a namespace's node selector", { nodeSelector: { a: 'b' } }, undefined, 'fenced'],
    ["a clash with a namespace's selector", { nodeSelector: { team: 'b' } }, 403, 'fenced'],
    ['a label key repeated in an affinity', { affinity: { podAntiAffinity: repelled } }, 422],
    [
      'a label key repeated in a spread',
      { topologySpreadConstraints: [{ ...byLabel, maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule' }] },
      422,
    ],
  ])('agrees on %s', async ([, spec, code, namespace = 'default']) => {
    const written = pod('web', spec, { metadata: { namespace } });
    const outcome = await real(written, '?dryRun=All');
    expect(outcome.code).toBe(code);
    expect(ours(written)).toEqual(outcome);
  });

  test('agrees on what a scheduling gate says', async () => {
    const { status, ...stored } = await plane.api.create(
      pod('gated', { schedulingGates: [{ name: 'wait' }] }),
      '?dryRun=All',
    );
    expect(Cluster.of([]).decide(stored)).toMatchObject({ fits: false, message: status.conditions[0].message });
  });

  test('agrees on random pods under random LimitRanges and quotas', async () => {
    const dice = new Dice(Number(process.env.STOWAGE_TEST_SEED ?? 1), 'admission');
    const namespaces = dice.list(40, 40, (i) => `team${i}`);
    for (const namespace of namespaces) {
      await create(object('v1', 'Namespace', { name: namespace }));
      if (dice.odds(0.6)) await create(randomLimitRange(dice, namespace));
      if (dice.odds(0.7)) await create(randomQuota(dice, namespace));
    }
    await catchUp('last');
    const themes = new Set(['resources', 'priorities', 'taints', 'affinity', 'spread', 'ports'] as const);
    const messages: string[] = [];
    for (const namespace of namespaces) {
      for (let i = 0; i < 8; i++) {
        const written = plain(randomPod(dice, themes, `p${i}`, true));
        written.metadata.namespace = namespace;
        written.spec.activeDeadlineSeconds = dice.maybe(0.3, () => 60);
        const outcome = await real(written);
        expect.soft(ours(written), JSON.stringify(written)).toEqual(outcome);
        messages.push(outcome.message ?? 'admitted');
      }
    }
    for (const kind of ['admitted', 'exceeded quota', 'must specify', 'maximum', 'minimum', 'ratio', 'is invalid']) {
      expect(messages.join()).toContain(kind);
    }
  });
});
