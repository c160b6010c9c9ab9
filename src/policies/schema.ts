import * as z from 'zod';
import { STOWAGE_API_VERSION } from '../kube/kinds.ts';
import type { KubeObject } from '../kube/types/index.ts';
import {
  duration,
  keyedBy,
  labelKey,
  labelSelector,
  labelText,
  MOST_ITEMS,
  nodeAffinity,
  objectName,
  quantity,
  ruled,
  spreadConstraint,
  tolerations,
} from './schema-parts.ts';

const mode = z.enum(['Enforce', 'Audit']).optional().meta({
  description: 'Enforce (the default) acts. Audit reports in the status what would be done, and changes nothing.',
  default: 'Enforce',
});

const failurePolicy = z.enum(['Ignore', 'Fail']).optional();

const place = z.strictObject({
  nodeSelector: keyedBy(labelText).optional().describe("Added to the pod's own. On the same key, this value wins."),
  nodeAffinity: nodeAffinity.optional().describe("Must hold as well as the pod's own."),
  tolerations: tolerations.optional().describe("Added to the pod's own."),
  topologySpreadConstraints: z
    .array(spreadConstraint)
    .max(MOST_ITEMS)
    .optional()
    .describe('Added, unless the pod has one with the same topologyKey and whenUnsatisfiable.'),
  runtimeClassName: objectName.optional().describe("Replaces the pod's own."),
  priorityClassName: objectName.optional().describe("Replaces the pod's own."),
  annotations: keyedBy(z.string().max(4096)).optional().describe("Added to the pod's own."),
  failurePolicy: failurePolicy.describe(
    'While the operator is down, Ignore runs these pods unplaced, and Fail refuses them. Default: Fail for a sandbox (a runtimeClassName, or the untrusted-workload annotation), and otherwise Ignore.',
  ),
});

const dedicatedNodes = z.strictObject({
  nodeSelector: keyedBy(labelText, 1).describe('The labels of the nodes in the pool.'),
  evictOthers: z
    .boolean()
    .optional()
    .describe('Move the other pods out of the pool, as far as each workload keeps serving.'),
  failurePolicy: failurePolicy.describe(
    'While the operator is down, Ignore (the default) runs these pods outside the pool, and Fail refuses them.',
  ),
});

const guardNode = z.strictObject({
  maxNodes: z.int().min(1).optional().describe('The most nodes that this policy taints at one time. Default: 5.'),
  onNoRoom: z
    .enum(['Admit', 'Wait'])
    .optional()
    .describe(
      'A pod that fits only on a guarded node is let in with Admit (the default), and stays Pending with Wait.',
    ),
});

const retryElsewhere = z.strictObject({
  topologyKey: labelKey
    .optional()
    .describe('The node label whose value is avoided after a failure. Default: kubernetes.io/hostname.'),
  scope: z
    .enum(['Job', 'Index'])
    .optional()
    .describe('Who avoids the place of a failure: the whole Job (the default), or only the index that failed.'),
  maxAvoided: z
    .int()
    .min(1)
    .max(100)
    .optional()
    .describe('The most places that one pod avoids; the latest failures count. Default: 10.'),
  restartInNewPod: z
    .boolean()
    .optional()
    .describe('Turn restartPolicy OnFailure into Never, so that each attempt is a new pod. emptyDir starts empty.'),
  replacePendingPods: z
    .boolean()
    .optional()
    .describe("Replace the Job's unscheduled pods after a failure. This takes off the Job controller's finalizer."),
});

const stageInit = z.strictObject({
  containers: z.array(objectName).min(1).max(MOST_ITEMS).describe('The init containers to move. They must come first.'),
  nodeSelector: keyedBy(labelText, 1).describe('The labels of the nodes that run them.'),
  tolerations: tolerations.optional().describe("The stage pod's tolerations."),
  zones: z
    .array(labelText)
    .max(MOST_ITEMS)
    .optional()
    .describe('The zones in which a new volume may be made. Default: those with a node for the main pod.'),
  labels: keyedBy(labelText).optional().describe("The stage pod's labels. It gets none of the main pod's."),
});

const startBeforeEvict = z.strictObject({
  timeout: duration.optional().describe('How long an eviction waits for the replacement. Default: 10m.'),
  onTimeout: z
    .enum(['Evict', 'Wait'])
    .optional()
    .describe('After the timeout, Evict (the default) lets the pod go, and Wait goes on holding it.'),
});

const failover = z.strictObject({
  tolerationSeconds: z
    .int()
    .min(0)
    .optional()
    .describe('How long a pod stays on a dead node, from when it is noticed (about 50s after it dies). Default: 30.'),
});

const capabilities = {
  place: place.optional().describe('Placement to add to new pods.'),
  dedicatedNodes: dedicatedNodes.optional().describe('Taint a pool of nodes, and send these pods there.'),
  guardNode: guardNode.optional().describe('Keep new pods off whichever node one of these pods is on.'),
  retryElsewhere: retryElsewhere.optional().describe("Keep a Job's next attempt away from where it failed."),
  stageInit: stageInit.optional().describe('Run heavy init containers on another pool, and hand the volume over.'),
  startBeforeEvict: startBeforeEvict.optional().describe("Hold an eviction until the pod's replacement serves."),
  failover: failover.optional().describe('Leave a dead node sooner.'),
};

export type CapabilityName = keyof typeof capabilities;
const CAPABILITY_NAMES = Object.keys(capabilities) as CapabilityName[];

const policySpec = ruled(
  z.strictObject({
    namespaceSelector: labelSelector
      .optional()
      .describe(
        "The namespaces whose pods are meant. kube-system and the operator's own count only when named by kubernetes.io/metadata.name.",
      ),
    podSelector: labelSelector.optional().describe('The pods that are meant.'),
    mode,
    ...capabilities,
  }),
  [
    {
      rule: 'has(self.namespaceSelector) || has(self.podSelector)',
      message: 'give a namespaceSelector, a podSelector or both',
      holds: (spec) => Boolean(spec.namespaceSelector ?? spec.podSelector),
    },
    {
      rule: CAPABILITY_NAMES.map((name) => `has(self.${name})`).join(' || '),
      message: `give at least one of ${CAPABILITY_NAMES.join(', ')}`,
      holds: (spec) => CAPABILITY_NAMES.some((name) => spec[name]),
    },
  ],
);

const conditions = z
  .array(
    z.object({
      type: z.string(),
      status: z.string(),
      reason: z.string().optional(),
      message: z.string().optional(),
      observedGeneration: z.int().optional(),
      lastTransitionTime: z.string().optional(),
    }),
  )
  .optional();

const note = z.object({
  capability: z.string(),
  reason: z.string(),
  object: z.string().optional().describe('NAMESPACE/KIND/NAME, or KIND/NAME.'),
  message: z.string(),
});

const operatorSeenAt = z.string().optional().describe('A running operator renews this every 30 seconds.');

const policyStatus = z.object({
  observedGeneration: z.int().optional(),
  operatorSeenAt,
  countedAt: z.string().optional().describe('When the pods were last counted.'),
  conditions: conditions.describe('Ready and Conflict.'),
  matchedPods: z.int().optional().describe('The unfinished pods that the selectors match.'),
  capabilities: z
    .array(z.object({ name: z.string(), summary: z.string() }))
    .optional()
    .describe('What each capability does now, or in Audit mode would do.'),
  stranded: z.int().optional().describe('How many pods are Pending because of this policy.'),
  strandedPods: z.array(z.string()).optional().describe('Those pods, up to 1000, as NAMESPACE/NAME.'),
  declined: z.int().optional().describe('How many cases were left alone, or need attention.'),
  notes: z.array(note).optional().describe('The first 20 of those cases, each with its reason.'),
});

const headroomSpec = ruled(
  z.strictObject({
    mode,
    nodeSelector: keyedBy(labelText).optional().describe('The labels of the nodes in the pool. Default: every node.'),
    tolerations: tolerations.optional().describe("For the pool's taints."),
    nodes: z.int().min(0).max(1000).optional().describe('How many whole nodes to keep spare.'),
    nodeRequests: keyedBy(quantity, 1)
      .optional()
      .describe("With nodes: what a placeholder requests to fill a node. Default: measured on the pool's nodes."),
    slots: z
      .strictObject({ count: z.int().min(0).max(10_000), requests: keyedBy(quantity, 1) })
      .optional()
      .describe('How many pod-sized places to keep spare, and their size.'),
    image: z.string().min(1).optional().describe("The placeholders' image. Default: Kubernetes' pause image."),
  }),
  [
    {
      rule: 'has(self.nodes) != has(self.slots)',
      message: 'give either nodes or slots',
      holds: ({ nodes, slots }) => (nodes === undefined) !== (slots === undefined),
    },
    {
      rule: '!has(self.nodeRequests) || has(self.nodes)',
      message: 'nodeRequests goes with nodes',
      holds: ({ nodes, nodeRequests }) => !nodeRequests || nodes !== undefined,
    },
  ],
);

const headroomStatus = z.object({
  observedGeneration: z.int().optional(),
  operatorSeenAt,
  conditions: conditions.describe('Ready: all the spare room stands.'),
  wanted: z.int().optional().describe('Spare nodes or slots asked for.'),
  spare: z.int().optional().describe('Spare nodes or slots that stand now.'),
  requests: z.record(z.string(), z.string()).optional().describe('What each placeholder requests.'),
});

// The name becomes a taint's or a label's value.
const shortName = {
  rule: 'size(self.metadata.name) <= 63',
  message: 'the name must have at most 63 characters',
  holds: ({ metadata }: { metadata: { name: string } }): boolean => metadata.name.length <= 63,
};

const header = { apiVersion: z.literal(STOWAGE_API_VERSION), metadata: z.looseObject({ name: objectName }) };

export const placementPolicySchema = ruled(
  z.strictObject({ ...header, kind: z.literal('PlacementPolicy'), spec: policySpec, status: policyStatus.optional() }),
  [shortName],
  { description: 'Placement that Kubernetes cannot express, for the pods that the selectors match.' },
);

export const headroomSchema = ruled(
  z.strictObject({ ...header, kind: z.literal('Headroom'), spec: headroomSpec, status: headroomStatus.optional() }),
  [shortName],
  { description: 'Warm spare nodes or slots, held by placeholder pods that give way to any other.' },
);

export interface PlacementPolicy extends KubeObject {
  spec: z.infer<typeof policySpec>;
  status?: z.infer<typeof policyStatus>;
}

export interface Headroom extends KubeObject {
  spec: z.infer<typeof headroomSpec>;
  status?: z.infer<typeof headroomStatus>;
}

export type Settings<Name extends CapabilityName> = NonNullable<PlacementPolicy['spec'][Name]>;

/** A ValidatingAdmissionPolicy or its binding. */
export interface AdmissionObject extends KubeObject {
  spec: object;
}

declare module '../kube/kinds.ts' {
  interface Kinds {
    PlacementPolicy: PlacementPolicy;
    Headroom: Headroom;
    'ValidatingAdmissionPolicy.admissionregistration.k8s.io': AdmissionObject;
    'ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io': AdmissionObject;
  }
}
