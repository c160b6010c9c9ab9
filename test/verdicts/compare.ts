import { memoize } from '../../src/collections/lists.ts';
import type { Rule } from '../../src/drills/rules.ts';
import { check } from '../../src/index.ts';
import type { Fault, Play } from './drills.ts';

export const JUDGED_RULES = [
  'unschedulable',
  'rollout-stuck',
  'rollout-outage',
  'drain-blocked',
  'drain-outage',
  'drain-stranded',
];

type Claim = Pick<Fault, 'rule' | 'workload'>;

/** What `fix --write` did when the case was played. */
export interface WrittenFix {
  changed: any[];
  titles: string[];
  /** What it left a person to do. */
  steps: string[];
  cures: Claim[];
}

/** A cluster, and what real Kubernetes did with it. A saved run is a list of these. */
export interface Case {
  id: string;
  objects: any[];
  plays: (Play & { fixed?: Play })[];
  fix: WrittenFix | null;
}

export const findingsIn = memoize(
  (objects: object[]) => check(objects, { fixes: 'none', rules: JUDGED_RULES as Rule[] }).findings,
);

const keyOf = ({ rule, workload }: Claim) => `${rule} ${workload}`;
const distinct = (claims: readonly Claim[]) => [...new Set(claims.map(keyOf))].sort();

/** A DaemonSet with no port and no Service serves nobody, so it has no outage to report. */
function isFelt({ rule, workload }: Fault, objects: any[]) {
  if (rule !== 'rollout-outage' || !workload.startsWith('daemonset/')) return true;
  return objects.some(({ kind, metadata, spec }) =>
    kind === 'Service'
      ? `daemonset/${spec.selector?.app}` === workload
      : kind === 'DaemonSet' && `daemonset/${metadata.name}` === workload && spec.template.spec.containers[0].ports,
  );
}

/** The faults that a fix claims to cure and leaves, and the pods that cannot run once it is applied. */
function leftBy(fix: WrittenFix, { faults, fixed }: Case['plays'][number]) {
  const [claimed, before] = [distinct(fix.cures), distinct(faults)];
  const isNew = (fault: Fault) => fault.drill === 'deploy' && !before.includes(keyOf(fault));
  return fixed?.faults.filter((fault) => claimed.includes(keyOf(fault)) || isNew(fault)) ?? [];
}

/**
 * Sets today's `check` against the plays. A miss is a fault of some play that no run of `check` has. A false alarm is a
 * finding of every run that no play has. A bad fix is judged as it was played, whatever `fix` would write today.
 */
export function compare({ objects, plays, fix }: Case) {
  const findings = findingsIn(objects);
  const [real, found] = [
    distinct(plays.flatMap(({ faults }) => faults).filter((fault) => isFelt(fault, objects))),
    distinct(findings),
  ];
  const certain = distinct(findings.filter(({ runs }) => runs.failed === runs.of));
  return {
    faults: real,
    misses: real.filter((fault) => !found.includes(fault)),
    falseAlarms: certain.filter((finding) => !real.includes(finding)),
    badFixes: fix ? distinct(plays.flatMap((play) => leftBy(fix, play))) : [],
  };
}

export function disagreementsIn(played: Case) {
  const { misses, falseAlarms, badFixes } = compare(played);
  return [
    ...misses.map((key) => `miss: ${key}`),
    ...falseAlarms.map((key) => `false alarm: ${key}`),
    ...badFixes.map((key) => `bad fix: ${key}`),
  ];
}
