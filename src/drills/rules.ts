export const SEVERITIES = ['error', 'warning', 'note'] as const;
export type Severity = (typeof SEVERITIES)[number];

/** What is done to the cluster to show a rule's fault. `none` is for a rule that the deployed cluster shows as it is. */
export type Disturbance =
  | 'none'
  | 'deploy'
  | 'rollout'
  | 'drain'
  | 'node loss'
  | 'zone loss'
  | 'spot reclaim'
  | 'scale-up'
  | 'scale-down'
  | 'bad node'
  | 'batch run';

/** All that the rest of the program knows about a rule. Nothing goes by a rule's name. */
export interface RuleInfo {
  readonly meaning: string;
  /** The highest severity that its findings have. A rule that can be an error can refute a fix for any other. */
  readonly worst: Severity;
  readonly disturbance: Disturbance;
  /** Its findings are spells in which a workload is not available. */
  readonly isOutage?: boolean;
  /** It can come from a pod that has nowhere to go, so a small cluster may have it where a large one does not. */
  readonly needsRoom?: boolean;
}

/** Every rule, in the order of reports. */
export const RULES = {
  unschedulable: {
    meaning: 'A pod stays Pending, or cannot be created, on the first deploy',
    worst: 'error',
    disturbance: 'deploy',
    needsRoom: true,
  },
  'apply-refused': { meaning: 'The API server refuses the change', worst: 'error', disturbance: 'deploy' },
  'rollout-stuck': { meaning: 'A rollout never finishes', worst: 'error', disturbance: 'rollout', needsRoom: true },
  'drain-blocked': {
    meaning: 'Draining one node never finishes',
    worst: 'error',
    disturbance: 'drain',
    needsRoom: true,
  },
  'scale-up-stuck': {
    meaning: "The HPA's maximum cannot be scheduled",
    worst: 'error',
    disturbance: 'scale-up',
    needsRoom: true,
  },
  'upgrade-stuck': {
    meaning: 'Each drain alone finishes, but replacing every node in turn does not',
    worst: 'error',
    disturbance: 'drain',
    needsRoom: true,
  },
  'webhook-deadlock': {
    meaning: 'A webhook that fails closed keeps out its own pods, so they cannot come back',
    worst: 'error',
    disturbance: 'node loss',
  },
  'apply-scales-down': {
    meaning: "Applying the change drops a running workload's replicas by accident",
    worst: 'error',
    disturbance: 'deploy',
  },
  'rollout-outage': {
    meaning: 'Too few pods serve for a while during a rollout',
    worst: 'error',
    disturbance: 'rollout',
    isOutage: true,
  },
  'drain-outage': {
    meaning: 'Too few pods serve for a while during a drain',
    worst: 'error',
    disturbance: 'drain',
    isOutage: true,
  },
  'node-loss-outage': {
    meaning: 'Too few pods serve for a while when one node dies',
    worst: 'error',
    disturbance: 'node loss',
    isOutage: true,
  },
  'scale-down-outage': {
    meaning: 'Too few pods serve for a while when the autoscaler removes a node',
    worst: 'error',
    disturbance: 'scale-down',
    isOutage: true,
  },
  'preemption-outage': {
    meaning: "Too few pods serve for a while when a Job's pod preempts them",
    worst: 'error',
    disturbance: 'batch run',
    isOutage: true,
  },
  'zone-loss-outage': {
    meaning: 'Too few pods serve for a while when one zone goes',
    worst: 'warning',
    disturbance: 'zone loss',
    isOutage: true,
  },
  'spot-outage': {
    meaning: 'Too few pods serve for a while when spot nodes are reclaimed',
    worst: 'warning',
    disturbance: 'spot reclaim',
    isOutage: true,
  },
  'webhook-outage': {
    meaning: 'New pods are refused while the workload behind a webhook is down',
    worst: 'warning',
    disturbance: 'node loss',
    isOutage: true,
  },
  'drain-stranded': {
    meaning: 'An evicted pod has nowhere to go',
    worst: 'warning',
    disturbance: 'drain',
    needsRoom: true,
  },
  'drain-loses-data': {
    meaning: "A drain destroys a pod that no controller will make again, or a stateful pod's node-local data",
    worst: 'warning',
    disturbance: 'drain',
  },
  'drain-returns': {
    meaning: "A pod that is no DaemonSet's comes back to the node being drained",
    worst: 'warning',
    disturbance: 'drain',
  },
  'node-loss-stuck': {
    meaning: "A pod on a dead node is never replaced without a person's help",
    worst: 'warning',
    disturbance: 'node loss',
  },
  'rollout-skew': {
    meaning: 'A finished rollout leaves pods beyond their own maxSkew',
    worst: 'warning',
    disturbance: 'rollout',
  },
  'scale-down-blocked': {
    meaning: 'A pod keeps an otherwise unneeded node alive',
    worst: 'warning',
    disturbance: 'scale-down',
  },
  'job-retries-same-node': {
    meaning: "One bad node uses up a Job's retries",
    worst: 'warning',
    disturbance: 'bad node',
  },
  'placement-leak': {
    meaning:
      'A pod meant for a tainted pool can land outside it, a stranger inside it, or a pod on the wrong operating system',
    worst: 'warning',
    disturbance: 'none',
  },
  'daemonset-skips-nodes': {
    meaning: 'A storage or network agent has no pod on tainted nodes whose pods need it',
    worst: 'warning',
    disturbance: 'none',
  },
  'no-endpoints': { meaning: 'A Service selects no pod', worst: 'warning', disturbance: 'none' },
  'ineffective-constraint': {
    meaning: 'An affinity, spread constraint or budget can have no effect',
    worst: 'warning',
    disturbance: 'none',
  },
} as const satisfies Record<string, RuleInfo>;

export type Rule = keyof typeof RULES;

export const ALL_RULES = Object.keys(RULES) as Rule[];

export function ruleInfo(rule: Rule): RuleInfo {
  return RULES[rule];
}

export function isWorse(a: Severity, b: Severity): boolean {
  return SEVERITIES.indexOf(a) < SEVERITIES.indexOf(b);
}

/** The severity, but no worse than `limit`. */
export function atMost(limit: Severity, severity: Severity): Severity {
  return isWorse(severity, limit) ? limit : severity;
}
