export const SEVERITIES = ['error', 'warning', 'note'] as const;
export type Severity = (typeof SEVERITIES)[number];

/** Every rule and what it means, in the order of reports. */
export const RULES = {
  unschedulable: 'A pod stays Pending, or cannot be created, on the first deploy',
  'rollout-stuck': 'A rollout never finishes',
  'drain-blocked': 'Draining one node never finishes',
  'scale-up-stuck': "The HPA's maximum cannot be scheduled",
  'upgrade-stuck': 'Each drain alone finishes, but replacing every node in turn does not',
  'rollout-outage': 'No pod serves for a while during a rollout',
  'drain-outage': 'No pod serves for a while during a drain',
  'node-loss-outage': 'No pod serves for a while when one node dies',
  'scale-down-outage': 'No pod serves for a while when the autoscaler removes a node',
  'zone-loss-outage': 'No pod serves for a while when one zone goes',
  'spot-outage': 'No pod serves for a while when spot nodes are reclaimed',
  'drain-stranded': 'An evicted pod has nowhere to go',
  'drain-loses-data': "A drain destroys a pod that no controller will make again, or a stateful pod's node-local data",
  'drain-returns': "A pod that is no DaemonSet's comes back to the node being drained",
  'node-loss-stuck': "A pod on a dead node is never replaced without a person's help",
  'rollout-skew': 'A finished rollout leaves pods beyond their own maxSkew',
  'scale-down-blocked': 'A pod keeps an otherwise unneeded node alive',
  'job-retries-same-node': "One bad node uses up a Job's retries",
  'placement-leak': 'A pod meant for a tainted pool can land outside it, or a stranger inside it',
  'ineffective-constraint': 'An affinity, spread constraint or budget can have no effect',
} as const;

export type Rule = keyof typeof RULES;

export function isRule(name: string): name is Rule {
  return Object.hasOwn(RULES, name);
}

export function isWorse(a: Severity, b: Severity): boolean {
  return SEVERITIES.indexOf(a) < SEVERITIES.indexOf(b);
}
