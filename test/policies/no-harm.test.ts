import { expect, test } from 'vitest';
import { InputError } from '../../src/kube/errors.ts';
import { isEqual } from '../../src/kube/json.ts';
import { POLICY_AT, randomCase } from './random-cases.ts';
import { play } from './support.ts';

/** STOWAGE_TEST_CASES=4000 makes a long run of it. */
const CASES = Number(process.env.STOWAGE_TEST_CASES ?? 200);
/** Ways to break ties without the policy. What one of them loses too is the cluster's bad luck, and not our doing. */
const LUCK = [1, 2, 3, 4, 5, 6, 7, 8];

type Run = ReturnType<typeof play>;

/** Undefined if a step finds no pod to evict. */
function played(seed: number, policy: 'none' | 'kept' | 'deleted at the end', ties = 1) {
  const { objects, subject, pods, steps } = randomCase(seed);
  const all = [
    ...(policy === 'none' ? [] : [{ at: `${POLICY_AT}s`, apply: subject }]),
    ...steps,
    ...(policy === 'deleted at the end' ? [{ at: '40m', delete: `${subject.kind.toLowerCase()}/p` }] : []),
  ];
  try {
    return play(objects, { pods, steps: all, until: '1h' }, undefined, ties);
  } catch (error) {
    if (error instanceof InputError && error.message.includes('has no pod on a node')) return undefined;
    throw error;
  }
}

/** What a workload has at the end: serving pods, or for a Job whether it completed. */
function scoreOf(run: Run, name: string) {
  const summary = run.workloads.find(({ workload }) => workload === name) as any;
  return name.startsWith('job/') ? Number(summary.condition === 'Complete') : (summary?.ready ?? 0);
}

function asksByName({ spec }: any) {
  return Boolean(spec.place ?? spec.dedicatedNodes) || spec.guardNode?.onNoRoom === 'Wait';
}

function harmIn(seed: number) {
  const [run, plain] = [played(seed, 'kept'), played(seed, 'none')];
  if (!run || !plain) return undefined;
  const { subject, objects } = randomCase(seed);
  const isWorse = (name: string, one: Run | undefined, other: Run | undefined) =>
    !one || !other || scoreOf(one, name) < scoreOf(other, name);
  const isNamed = (name: string) =>
    asksByName(subject) &&
    run.notes('p').some((note: string) => note.startsWith('Stranded') && note.endsWith(`/${name}`));
  const isBadLuck = (name: string) => LUCK.some((ties) => !isWorse(name, run, played(seed, 'none', ties)));
  // A pod that a policy sends elsewhere takes room there, which in a full cluster another pod may then lack. That one is
  // crowded out: we did not evict it, it carries nothing of ours, and it gains nothing when the policy and its taints go.
  const isCrowdedOut = (name: string) => {
    const [app, freed] = [name.replace(/.*\//, ''), played(seed, 'deleted at the end')];
    const pending = freed?.pods(app).filter(({ spec }) => !spec.nodeName) ?? [];
    const { spec: written } = objects.find(({ kind, metadata }) => `${kind.toLowerCase()}/${metadata.name}` === name);
    const { affinity, nodeSelector } = written.template?.spec ?? written;
    return (
      pending.length > 0 &&
      pending.every(({ spec }) =>
        isEqual([spec.affinity?.nodeAffinity, spec.nodeSelector], [affinity?.nodeAffinity, nodeSelector]),
      ) &&
      !run.events('EvictedFromPool').some(({ message }) => message.startsWith(`${app}-`)) &&
      !isWorse(name, run, freed)
    );
  };
  const worse = plain.workloads.map(({ workload }) => workload).filter((name) => isWorse(name, run, plain));
  const unasked = worse.filter((name) => !isNamed(name) && !isBadLuck(name));
  const crowded = unasked.filter(isCrowdedOut);
  return { named: worse.filter(isNamed), crowded, harmed: unasked.filter((name) => !crowded.includes(name)), subject };
}

test('no policy costs a workload a serving pod or a Job its success, unless it asks for that and says so', () => {
  const results = Array.from({ length: CASES }, (_, seed) => ({ seed, ...harmIn(seed) }));
  const harmful = results.filter(({ harmed }) => harmed?.length);
  expect(harmful.map(({ seed, harmed, subject }) => `${seed} ${harmed} ${JSON.stringify(subject.spec)}`)).toEqual([]);
  expect(results.filter(({ crowded }) => crowded?.length).length).toBeLessThan(0.02 * CASES);
  // The cases must be playable, and hard enough that a policy which asks for it does strand pods.
  expect(results.filter(({ harmed }) => harmed).length).toBeGreaterThan(0.9 * CASES);
  expect(results.filter(({ named }) => named?.length).length).toBeGreaterThan(0.01 * CASES);
}, 1_000_000);
