import { describe, expect, test } from 'vitest';
import { answerMaintenance, type Question } from '../../src/answers/maintenance.ts';
import { drainMaintenance } from '../../src/drills/maintenance/drain.ts';
import { drillOf } from '../../src/drills/maintenance/maintenance.ts';
import { deployRuns } from '../../src/drills/staging/runs.ts';
import { deploy } from '../../src/simulator/deploy.ts';
import { CAPACITY, nodePool, oneOf, TYPE } from '../autoscalers/support.ts';
import { apart, budget, deployment, node, patched, pod, ZONE } from '../support/builders.ts';
import { inputsOf } from '../support/inputs.ts';
import { stowage } from '../support/run.ts';
import { ask, sources } from './ask.ts';

const POOLS = {
  eks: 'eks.amazonaws.com/nodegroup',
  gke: 'cloud.google.com/gke-nodepool',
  aks: 'kubernetes.azure.com/agentpool',
};
const cluster = (labels = {}) => ['a', 'b', 'c'].map((zone) => node(`n-${zone}`, { zone, labels }));
const inZoneA = { nodeSelector: { [ZONE]: 'a' } };
const spread = deployment('web', 3, apart('web'));
const guarded = [spread, budget('web', { minAvailable: 3 })];
const DRAIN = { kind: 'drain', nodes: ['n-a'] } as const;

function answer(question: Question, applied: object[], existing = cluster(), fixes: 'none' | 'errors' = 'none') {
  const result = answerMaintenance(inputsOf(applied, existing), question, { runs: 2, fixes });
  return { ...result, found: result.findings.map(({ severity, rule, workload }) => `${severity} ${rule} ${workload}`) };
}

describe('drain', () => {
  test('of a node that is named without its domain says which is meant', () => {
    const existing = ['n1', 'n2', 'n3', 'n4', 'n5'].map((name) => node(`${name}.ec2.internal`));
    expect(() => answer({ kind: 'drain', nodes: ['n5'] }, [], existing)).toThrow(
      expect.objectContaining({
        problems: [expect.objectContaining({ suggestion: 'There is node/n5.ec2.internal.' })],
      }),
    );
  });

  test('is safe though a pod stays Pending, and leaves out what was wrong before', () => {
    const { verdict, found } = answer(DRAIN, [spread, deployment('huge', 1, { cpu: '99' })]);
    expect([verdict, found]).toEqual(['safe', ['warning drain-stranded deployment/web']]);
  });

  test('is an outage for an only replica', () => {
    const { verdict, findings } = answer(DRAIN, [deployment('db', 1, inZoneA)]);
    expect(verdict).toBe('outage');
    expect(findings[0]).toMatchObject({ rule: 'drain-outage', downtimeSeconds: null });
  });

  test('is blocked by a budget, with a fix', () => {
    const { verdict, seconds, findings } = answer(DRAIN, guarded, cluster(), 'errors');
    expect([verdict, seconds, findings[0]?.rule]).toEqual(['blocked', null, 'drain-blocked']);
    expect(findings[0]?.fixes).not.toEqual([]);
  });

  test('of a snapshot is played in each run, though all start from the same state', () => {
    const running = deploy(inputsOf([node('n-a'), deployment('web', 1)])).world.view.all();
    const runs = deployRuns(inputsOf([], [...running, node('n-b'), node('n-c')]), { seed: 1 });
    const { played } = drillOf(drainMaintenance(runs[0].world, DRAIN));
    const places = runs.map((run) => played(run).trial.world.view.list('Pod')[0].spec.nodeName);
    expect(new Set(runs.map(({ world }) => world)).size).toBe(1);
    expect(new Set(places)).toEqual(new Set(['n-b', 'n-c']));
  });

  test('of two nodes may hang where each alone would not', () => {
    const objects = [spread, budget('web', { maxUnavailable: 1 })];
    expect(answer(DRAIN, objects).verdict).toBe('safe');
    expect(answer({ kind: 'drain', nodes: ['n-a', 'n-b'] }, objects).verdict).toBe('blocked');
  });

  test.each([
    ['force', pod('bare', inZoneA)],
    ['deleteEmptydirData', deployment('web', 3, { ...apart('web'), volumes: [{ name: 'tmp', emptyDir: {} }] })],
  ])('is refused as by kubectl without %s', (flag, object) => {
    expect(answer(DRAIN, [object]).verdict).toBe('blocked');
    expect(answer({ ...DRAIN, [flag]: true }, [object]).verdict).not.toBe('blocked');
  });
});

describe('upgrade', () => {
  const upgrade = (provider: keyof typeof POOLS, flags = {}) =>
    answer({ kind: 'upgrade', pool: 'main', ...flags }, guarded, cluster({ [POOLS[provider]]: 'main' }));

  test.each([
    ['eks', 'blocked', 'after 15m of one drain the upgrade stops'],
    ['aks', 'blocked', 'after 30m of one drain the upgrade stops'],
    ['gke', 'safe', 'after 1h of one drain its pods are deleted'],
  ] as const)('past a budget that allows nothing, on %s is %s', (provider, verdict, manner) => {
    expect(upgrade(provider)).toMatchObject({ verdict, manner: expect.stringContaining(manner) });
  });

  test('flags override the provider', () => {
    expect(upgrade('eks', { onTimeout: 'force' }).verdict).toBe('safe');
  });

  const pool = (spec = {}) =>
    nodePool(
      [oneOf(TYPE, 'm6i.xlarge'), oneOf(CAPACITY, 'on-demand')],
      patched({ template: { spec: { nodeClassRef: { group: 'karpenter.k8s.aws' } } } }, spec),
    );
  const pooled = cluster({ 'karpenter.sh/nodepool': 'pool', [TYPE]: 'm6i.xlarge', [CAPACITY]: 'on-demand' });
  const undisturbed = { spec: { template: { metadata: { annotations: { 'karpenter.sh/do-not-disrupt': 'true' } } } } };

  test.each([
    ['a budget of no nodes', [pool({ disruption: { budgets: [{ nodes: '0' }] } }), spread], /budgets of the NodePool/],
    ['do-not-disrupt', [pool(), patched(spread, undisturbed)], /terminationGracePeriod|do-not-disrupt off/],
  ])("Karpenter's drift is blocked by %s, with a fix", (_, objects, fix) => {
    const { verdict, findings } = answer({ kind: 'upgrade' }, objects, pooled, 'errors');
    expect([verdict, findings[0]?.rule]).toEqual(['blocked', 'upgrade-stuck']);
    expect(findings[0]?.fixes[0]?.title).toMatch(fix);
  });

  test('explain names the pod that keeps a node', async () => {
    const { code, json, text } = await ask('explain node/n-a', [pool(), patched(spread, undisturbed)], pooled);
    expect([code, json.verdict, json.blockers[0].workload]).toEqual([0, 'stays', 'deployment/web']);
    expect(text).toContain('karpenter.sh/do-not-disrupt');
  });

  test('and what an empty one would save', async () => {
    const { json } = await ask('explain node/n-a', [], [pool(), ...pooled]);
    expect(json.move).toEqual({ pods: 0, replacements: [], hourlySaving: 0.192 });
  });
});

describe('the commands', () => {
  const objects = [spread, deployment('db', 1, inZoneA)];

  test('zone-loss gives the verdict first, and a table of all zones', async () => {
    const { code, json, lines } = await ask('simulate zone-loss --runs 1', objects, cluster());
    expect([code, lines[0]]).toEqual([1, 'Outage: the loss of any one zone takes 1 workload down.']);
    expect(json.zones.map(({ verdict }) => verdict)).toEqual(['outage', 'safe', 'safe']);
    expect(lines.length).toBeLessThan(40);
  });

  test('the page has the verdict, and -l selects nodes', async () => {
    const args = ['simulate', 'drain', '-l', `${ZONE}=b`, '-o', 'html', ...sources(objects, cluster())];
    const { code, stdout } = await stowage(args);
    expect(code).toBe(0);
    expect(stdout).toContain('Safe: the drain of n-b takes nothing down');
  });

  test('a new node that may not come leaves the verdict unknown', async () => {
    const unseen = cluster({ 'karpenter.sh/nodepool': 'unseen' });
    const { code, json } = await ask('simulate drain n-a --runs 1', [spread], unseen);
    expect([code, json.verdict]).toEqual([3, 'unknown']);
  });

  test.each([
    ['drain', /name the nodes/],
    ['drain n-x', /n-x/],
    ['zone-loss x', /a, b and c/],
    ['upgrade other', /no node is in the pool other/],
    ['upgrade --max-surge lots', /whole number or a percentage/],
  ])('simulate %s is bad usage', async (command, message) => {
    const { code, stderr } = await stowage(['simulate', ...command.split(' '), ...sources(objects, cluster())]);
    expect([code, stderr]).toEqual([2, expect.stringMatching(message)]);
  });
});
