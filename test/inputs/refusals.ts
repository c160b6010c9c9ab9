import {
  budget,
  daemonSet,
  deployment,
  HOST,
  job,
  node,
  patched,
  pod,
  statefulSet,
  ZONE,
} from '../support/builders.ts';

/** What the API server takes and what it refuses. `field` is part of our message; without it, the object is good. */
export interface Case {
  name: string;
  object: any;
  field?: string;
}

const web = { matchLabels: { app: 'web' } };
const withPod = (spec: object) => deployment('web', 2, spec);
const withSpec = (spec: object) => deployment('web', 2, {}, { spec });
const withContainer = (fields: object, spec = {}) =>
  withPod({ containers: [{ name: 'main', image: 'web:1', ...fields }], ...spec });
const withResources = (resources: object) => withContainer({ resources });
const withPorts = (ports: object[], spec = {}) => withContainer({ ports }, spec);
const tolerating = (toleration: object) => withPod({ tolerations: [toleration] });
const nodeTerms = (...nodeSelectorTerms: object[]) =>
  withPod({ affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } } });
const needing = (requirement: object) => nodeTerms({ matchExpressions: [{ key: 'pool', ...requirement }] });
const preferring = (term: object) =>
  withPod({ affinity: { nodeAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [term] } } });
const antiAffinity = (term: object) => ({
  affinity: {
    podAntiAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: [patched({ topologyKey: HOST, labelSelector: web }, term)],
    },
  },
});
const repelling = (term: object) => withPod(antiAffinity(term));
const softlyRepelling = (term: object) =>
  withPod({ affinity: { podAntiAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [term] } } });
const spread = (fields: object) =>
  patched({ maxSkew: 1, topologyKey: ZONE, whenUnsatisfiable: 'DoNotSchedule', labelSelector: web }, fields);
const spreading = (...constraints: object[]) => withPod({ topologySpreadConstraints: constraints.map(spread) });
const rolling = (rollingUpdate: object) => withSpec({ strategy: { rollingUpdate } });
const daemonUpdate = (updateStrategy: object) => daemonSet('agent', {}, { spec: { updateStrategy } });
const stateful = (spec: object) => statefulSet('db', 2, {}, { spec });
const tainted = (...taints: object[]) => node('n1', { taints });
const object = (apiVersion: string, kind: string, body: object, name = 'sample') => ({
  apiVersion,
  kind,
  metadata: { name },
  ...body,
});
const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' };
const autoscaler = (spec: object, version = 'v2') =>
  object(`autoscaling/${version}`, 'HorizontalPodAutoscaler', {
    spec: patched({ scaleTargetRef, maxReplicas: 5 }, spec),
  });
const priority = (body: object, name?: string) => object('scheduling.k8s.io/v1', 'PriorityClass', body, name);
const claimSpec = (spec: object) =>
  patched({ accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } }, spec);
const claim = (spec: object) => object('v1', 'PersistentVolumeClaim', { spec: claimSpec(spec) });
const limits = (item: object) => object('v1', 'LimitRange', { spec: { limits: [{ type: 'Container', ...item }] } });
const quota = (spec: object) => object('v1', 'ResourceQuota', { spec });
const storageClass = (body: object) => object('storage.k8s.io/v1', 'StorageClass', body);
const cron = (spec: object) =>
  object('batch/v1', 'CronJob', {
    spec: { schedule: '0 3 * * *', jobTemplate: { spec: job('nightly').spec }, ...spec },
  });
const failurePolicy = { rules: [{ action: 'Ignore', onPodConditions: [{ type: 'DisruptionTarget' }] }] };

const TABLE: [name: string, object: object, field?: string][] = [
  ['a plain Deployment', withPod({})],
  ['a mistyped field', withPod({ affinity: { podAntiaffinity: {} } }), 'podAntiaffinity'],
  ['a field one level too high', withSpec({ nodeSelector: { pool: 'a' } }), 'spec.nodeSelector'],
  ['replicas in quotes', withSpec({ replicas: '2' }), 'replicas'],
  ['negative replicas', withSpec({ replicas: -1 }), 'replicas'],
  ['replicas beyond 32 bits', withSpec({ replicas: 2 ** 31 }), 'replicas'],
  ['no replicas at all', withSpec({ replicas: 0 })],
  ['no selector', withSpec({ selector: null }), 'selector'],
  ['an empty selector', withSpec({ selector: { matchLabels: null } }), 'selector'],
  ['a selector that misses its template', withSpec({ selector: { matchLabels: { app: 'api' } } }), 'selector'],
  [
    'a selector by expression',
    withSpec({ selector: { matchLabels: null, matchExpressions: [{ key: 'app', operator: 'Exists' }] } }),
  ],
  ['no template', withSpec({ template: null }), 'template'],
  ['no containers', withPod({ containers: [] }), 'containers'],
  ['a container without a name', withPod({ containers: [{ image: 'web:1' }] }), 'name'],
  ['an init container with the name of another', withPod({ initContainers: [{ name: 'main', image: 'a' }] }), 'name'],
  ['a sidecar', withPod({ initContainers: [{ name: 'proxy', image: 'a', restartPolicy: 'Always' }] })],
  ['a Deployment whose pods never restart', withPod({ restartPolicy: 'Never' }), 'restartPolicy'],
  ['a Deployment whose pods have a deadline', withPod({ activeDeadlineSeconds: 5 }), 'activeDeadlineSeconds'],
  ['a progress deadline within minReadySeconds', withSpec({ minReadySeconds: 600 }), 'progressDeadlineSeconds'],
  ['a label that is a number', withPod({ nodeSelector: { generation: 5 } }), 'generation'],
  ['a label value with a space', withPod({ nodeSelector: { pool: 'a b' } }), 'pool'],
  ['a label value of 64 characters', withPod({ nodeSelector: { pool: 'a'.repeat(64) } }), 'pool'],
  [
    'a label value of 63 characters, and an empty one',
    withPod({ nodeSelector: { pool: 'a'.repeat(63), 'a.io/B_c': '' } }),
  ],
  ['a label key with two slashes', withPod({ nodeSelector: { 'a/b/c': 'x' } }), 'a/b/c'],
  ['a label key with an upper-case prefix', withPod({ nodeSelector: { 'A.io/b': 'x' } }), 'A.io/b'],
  ['an upper-case priority class', withPod({ priorityClassName: 'High' }), 'priorityClassName'],
  ['an empty priority class', withPod({ priorityClassName: '' })],
  ['an unknown operating system', withPod({ os: { name: 'Linux' } }), 'os.name'],
  ['a scheduling gate twice', withPod({ schedulingGates: [{ name: 'a' }, { name: 'a' }] }), 'schedulingGates'],
  ['a bound pod with a gate', pod('web', { nodeName: 'n1', schedulingGates: [{ name: 'a' }] }), 'nodeName'],
  ['a volume without a claim name', withPod({ volumes: [{ name: 'a', persistentVolumeClaim: {} }] }), 'claimName'],
  ['a volume without a source', withPod({ volumes: [{ name: 'a' }] })],
  ...['512MB', '1gi', '1K', '1 Gi', '1,5Gi', '', '1Gi1', '1e', '1e3Mi'].map((memory): [string, object, string] => [
    `the quantity "${memory}"`,
    withResources({ requests: { memory } }),
    'memory',
  ]),
  ...['1e3', '1E3', '+1Gi', '.5Gi', '1.Gi', '0.1', '100u', '1k', '1E', '007', ' 1Gi ', 1.5, 129e6].map(
    (memory): [string, object] => [`the quantity ${JSON.stringify(memory)}`, withResources({ requests: { memory } })],
  ),
  ['a negative request', withResources({ requests: { cpu: '-1' } }), 'cpu'],
  ['a request above its limit', withResources({ requests: { cpu: 2 }, limits: { cpu: '1500m' } }), 'cpu'],
  [
    'a request at its limit, spelled another way',
    withResources({ requests: { memory: '1024Mi' }, limits: { memory: '1Gi' } }),
  ],
  ['a resource without a domain', withResources({ limits: { gpu: 1 } }), 'gpu'],
  ['a device with only a limit', withResources({ limits: { 'nvidia.com/gpu': 1 } })],
  ['a device with only a request', withResources({ requests: { 'nvidia.com/gpu': 1 } }), 'nvidia.com/gpu'],
  ['a device request below its limit', withResources({ requests: { 'a.io/b': 1 }, limits: { 'a.io/b': 2 } }), 'a.io/b'],
  ['half a device', withResources({ limits: { 'nvidia.com/gpu': 0.5 } }), 'nvidia.com/gpu'],
  ['a kubernetes.io resource with only a request', withResources({ requests: { 'kubernetes.io/batch-cpu': '500m' } })],
  ['huge pages', withResources({ limits: { 'hugepages-2Mi': '4Mi', memory: '1Gi' } })],
  [
    'huge pages with only a request',
    withResources({ requests: { 'hugepages-2Mi': '4Mi', memory: '1Gi' } }),
    'hugepages',
  ],
  ['pod-level resources', withPod({ resources: { requests: { cpu: 1 } } })],
  ['a pod-level device', withPod({ resources: { limits: { 'a.io/b': 1 } } }), 'a.io/b'],
  ["pod-level requests below the containers'", withPod({ resources: { requests: { cpu: '50m' } } }), 'cpu'],
  ['a host port out of range', withPorts([{ containerPort: 80, hostPort: 70000 }]), 'hostPort'],
  ['a host port twice', withPorts([80, 81].map((containerPort) => ({ containerPort, hostPort: 80 }))), 'hostPort'],
  [
    'a host port for TCP and UDP',
    withPorts(['TCP', 'UDP'].map((protocol) => ({ containerPort: 53, hostPort: 53, protocol }))),
  ],
  ['a lower-case protocol', withPorts([{ containerPort: 80, protocol: 'tcp' }]), 'protocol'],
  ['a port without a number', withPorts([{ hostPort: 80 }]), 'containerPort'],
  [
    'another host port on the host network',
    withPorts([{ containerPort: 80, hostPort: 81 }], { hostNetwork: true }),
    'hostPort',
  ],
  ['a toleration of everything', tolerating({ operator: 'Exists' })],
  ['a toleration with empty fields', tolerating({ key: 'a', operator: '', value: '', effect: '' })],
  ['a toleration without a key', tolerating({ effect: 'NoSchedule' }), 'operator'],
  ['a toleration with Exists and a value', tolerating({ key: 'a', operator: 'Exists', value: 'b' }), 'value'],
  ['a toleration with Equals', tolerating({ key: 'a', operator: 'Equals', value: 'b' }), 'operator'],
  ['a toleration with a mistyped effect', tolerating({ key: 'a', effect: 'NoSchedul' }), 'effect'],
  ['a toleration whose value is true', tolerating({ key: 'a', value: true }), 'value'],
  ['tolerationSeconds without NoExecute', tolerating({ key: 'a', tolerationSeconds: 5 }), 'tolerationSeconds'],
  ['no node selector terms', nodeTerms(), 'nodeSelectorTerms'],
  ['an empty node selector term', nodeTerms({})],
  ['In without values', needing({ operator: 'In' }), 'values'],
  ['Exists with values', needing({ operator: 'Exists', values: ['a'] }), 'values'],
  ['Equal in node affinity', needing({ operator: 'Equal', values: ['a'] }), 'operator'],
  ['Gt with two values', needing({ operator: 'Gt', values: ['1', '2'] }), 'values'],
  ['Gt with a word', needing({ operator: 'Gt', values: ['many'] })],
  ['a bad value in required node affinity', needing({ operator: 'In', values: ['a b'] }), 'values'],
  [
    'a bad value in preferred node affinity',
    preferring({ weight: 1, preference: { matchExpressions: [{ key: 'a', operator: 'In', values: ['a b'] }] } }),
  ],
  ['a node by name', nodeTerms({ matchFields: [{ key: 'metadata.name', operator: 'In', values: ['n1'] }] })],
  [
    'two nodes by name',
    nodeTerms({ matchFields: [{ key: 'metadata.name', operator: 'In', values: ['a', 'b'] }] }),
    'values',
  ],
  [
    'a node by another field',
    nodeTerms({ matchFields: [{ key: 'spec.podCIDR', operator: 'In', values: ['a'] }] }),
    'key',
  ],
  ['a preference of weight 0', preferring({ weight: 0, preference: {} }), 'weight'],
  ['a weight without a preference', preferring({ weight: 100 })],
  ['a weight of 101', softlyRepelling({ weight: 101, podAffinityTerm: { topologyKey: HOST } }), 'weight'],
  ['a weight without a term', softlyRepelling({ weight: 1 }), 'podAffinityTerm'],
  ['anti-affinity without a topology key', repelling({ topologyKey: null }), 'topologyKey'],
  ['anti-affinity without a selector', repelling({ labelSelector: null })],
  [
    'Gt in a label selector',
    repelling({ labelSelector: { matchExpressions: [{ key: 'a', operator: 'Gt', values: ['1'] }] } }),
    'operator',
  ],
  [
    'a bad value in a label selector',
    repelling({ labelSelector: { matchExpressions: [{ key: 'a', operator: 'In', values: ['*'] }] } }),
    'values',
  ],
  ['a bad namespace in a term', repelling({ namespaces: ['*'] }), 'namespaces'],
  ['matchLabelKeys', repelling({ matchLabelKeys: ['pod-template-hash'] })],
  ['matchLabelKeys without a selector', repelling({ labelSelector: null, matchLabelKeys: ['a'] }), 'matchLabelKeys'],
  ["matchLabelKeys that repeats a template's matchLabels", repelling({ matchLabelKeys: ['app'] })],
  [
    "matchLabelKeys that repeats a pod's matchLabels",
    pod('web', antiAffinity({ matchLabelKeys: ['app'] })),
    'matchLabelKeys',
  ],
  ["mismatchLabelKeys that repeats a pod's matchLabels", pod('web', antiAffinity({ mismatchLabelKeys: ['app'] }))],
  ['a key to match and to mismatch', repelling({ matchLabelKeys: ['a'], mismatchLabelKeys: ['a'] }), 'matchLabelKeys'],
  ['a spread constraint', spreading({ minDomains: 3, nodeTaintsPolicy: 'Honor', matchLabelKeys: ['a'] })],
  ['a spread key that repeats matchLabels', spreading({ matchLabelKeys: ['app'] })],
  ['a skew of 0', spreading({ maxSkew: 0 }), 'maxSkew'],
  ['no whenUnsatisfiable', spreading({ whenUnsatisfiable: null }), 'whenUnsatisfiable'],
  ['a spread over an odd key', spreading({ topologyKey: 'a b' })],
  ['minDomains on a soft constraint', spreading({ whenUnsatisfiable: 'ScheduleAnyway', minDomains: 2 }), 'minDomains'],
  ['a policy in British spelling', spreading({ nodeTaintsPolicy: 'Honour' }), 'nodeTaintsPolicy'],
  ['the same spread twice', spreading({}, { maxSkew: 2 }), 'topologySpreadConstraints'],
  ['a hard and a soft spread on one key', spreading({}, { whenUnsatisfiable: 'ScheduleAnyway' })],
  ['neither surge nor unavailability', rolling({ maxSurge: 0, maxUnavailable: '0%' }), 'maxUnavailable'],
  ['no surge', rolling({ maxSurge: 0 })],
  ['a surge of 200%', rolling({ maxSurge: '200%' })],
  ['an unavailability of 200%', rolling({ maxUnavailable: '200%' }), 'maxUnavailable'],
  ['a count in quotes', rolling({ maxUnavailable: '1' }), 'maxUnavailable'],
  ['a fractional percentage', rolling({ maxSurge: '12.5%' }), 'maxSurge'],
  [
    'Recreate with rollingUpdate',
    withSpec({ strategy: { type: 'Recreate', rollingUpdate: { maxSurge: 1 } } }),
    'rollingUpdate',
  ],
  ['an unknown strategy', withSpec({ strategy: { type: 'Rolling' } }), 'type'],
  ['a DaemonSet that surges', daemonUpdate({ rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } })],
  ['a DaemonSet that surges and stops', daemonUpdate({ rollingUpdate: { maxSurge: 1 } }), 'rollingUpdate'],
  ['a DaemonSet that does neither', daemonUpdate({ rollingUpdate: { maxUnavailable: 0 } }), 'rollingUpdate'],
  ['a DaemonSet on delete, with rollingUpdate', daemonUpdate({ type: 'OnDelete', rollingUpdate: { maxSurge: 1 } })],
  ['a DaemonSet with replicas', daemonSet('agent', {}, { spec: { replicas: 1 } }), 'replicas'],
  ['a StatefulSet without a service', stateful({ serviceName: null })],
  [
    'a StatefulSet on delete, with rollingUpdate',
    stateful({ updateStrategy: { type: 'OnDelete', rollingUpdate: { partition: 1 } } }),
    'rollingUpdate',
  ],
  ['a negative partition', stateful({ updateStrategy: { rollingUpdate: { partition: -1 } } }), 'partition'],
  ['an unknown pod management policy', stateful({ podManagementPolicy: 'Ordered' }), 'podManagementPolicy'],
  ['a claim template', stateful({ volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claimSpec({}) }] })],
  [
    'a claim template without a size',
    stateful({ volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claimSpec({ resources: null }) }] }),
    'storage',
  ],
  [
    'a ReplicationController without a selector',
    object('v1', 'ReplicationController', { spec: { template: withPod({}).spec.template } }),
  ],
  [
    'a Job',
    job('load', {
      completionMode: 'Indexed',
      completions: 3,
      backoffLimitPerIndex: 1,
      podFailurePolicy: failurePolicy,
    }),
  ],
  ['a Job without a restart policy', job('load', {}, { restartPolicy: undefined }), 'restartPolicy'],
  [
    'a failure policy with OnFailure',
    job('load', { podFailurePolicy: failurePolicy }, { restartPolicy: 'OnFailure' }),
    'restartPolicy',
  ],
  ['an indexed Job of one', job('load', { completionMode: 'Indexed' })],
  ['an indexed Job without completions', job('load', { completionMode: 'Indexed', parallelism: 2 }), 'completions'],
  ['a limit for each index without indexes', job('load', { backoffLimitPerIndex: 1 }), 'backoffLimitPerIndex'],
  ['a CronJob', cron({ schedule: '*/5 1-3,7 ? JAN mon-fri' })],
  ['a CronJob by word', cron({ schedule: '@every 1h' })],
  ['a schedule with seconds', cron({ schedule: '0 0 3 * * *' }), 'schedule'],
  ['a budget', budget('web', { minAvailable: '100%', unhealthyPodEvictionPolicy: 'AlwaysAllow' })],
  ['a budget without a spec', object('policy/v1', 'PodDisruptionBudget', {})],
  ['a budget with both bounds', budget('web', { minAvailable: 1, maxUnavailable: 1 }), 'maxUnavailable'],
  ['a budget above 100%', budget('web', { minAvailable: '101%' }), 'minAvailable'],
  ['a negative budget', budget('web', { maxUnavailable: -1 }), 'maxUnavailable'],
  ['a budget with bare labels', budget('web', { selector: { app: 'web' } }), 'selector.app'],
  ['an autoscaler', autoscaler({ minReplicas: 5 })],
  ['an autoscaler of the first version', autoscaler({ targetCPUUtilizationPercentage: 50 }, 'v1')],
  ['a maximum below the minimum', autoscaler({ minReplicas: 6 }), 'maxReplicas'],
  ['a minimum of 0', autoscaler({ minReplicas: 0 }), 'minReplicas'],
  ['an autoscaler without a target', autoscaler({ scaleTargetRef: { name: null } }), 'name'],
  ['a priority class without a value', priority({})],
  ["a priority in the system's range", priority({ value: 1_000_000_001 }), 'value'],
  ["a priority class with the system's prefix", priority({ value: 1 }, 'system-mine'), 'name'],
  ['a Node with nothing but a name', object('v1', 'Node', {})],
  ['a taint without an effect', tainted({ key: 'a' }), 'effect'],
  ['one taint key with two effects', tainted({ key: 'a', effect: 'NoSchedule' }, { key: 'a', effect: 'NoExecute' })],
  [
    'a taint twice',
    tainted({ key: 'a', effect: 'NoSchedule' }, { key: 'a', value: 'b', effect: 'NoSchedule' }),
    'taints',
  ],
  ['a mistyped allocatable', node('n1', {}, { status: { alocatable: { cpu: 1 } } }), 'alocatable'],
  ['a claim', claim({ storageClassName: '' })],
  ['a claim without access modes', claim({ accessModes: null }), 'accessModes'],
  ['an access mode in short', claim({ accessModes: ['RWO'] }), 'accessModes'],
  ['ReadWriteOncePod with another mode', claim({ accessModes: ['ReadWriteOncePod', 'ReadWriteOnce'] }), 'accessModes'],
  ['a limit range', limits({ min: { cpu: '10m' }, default: { cpu: 1 }, max: { cpu: 1 } })],
  ['a default above the maximum', limits({ default: { cpu: 2 }, max: { cpu: 1 } }), 'cpu'],
  ['a default for a whole pod', limits({ type: 'Pod', default: { cpu: 1 } }), 'default'],
  ['a quota', quota({ hard: { pods: 5 }, scopes: ['BestEffort'] })],
  ['a quota on a mistyped resource', quota({ hard: { 'request.cpu': 5 } }), 'request.cpu'],
  [
    'a quota on every kind of name',
    quota({
      hard: {
        'requests.cpu': 1,
        'limits.memory': '1Gi',
        'count/jobs.batch': 1,
        'services.nodeports': 0,
        'requests.hugepages-2Mi': '2Mi',
        'requests.storage': '1Gi',
      },
    }),
  ],
  ['a quota with an unknown scope', quota({ hard: { pods: 5 }, scopes: ['Burstable'] }), 'scopes'],
  ['a storage class without a provisioner', storageClass({}), 'provisioner'],
  [
    'an unknown binding mode',
    storageClass({ provisioner: 'a.io/b', volumeBindingMode: 'WaitForConsumer' }),
    'volumeBindingMode',
  ],
];

export const CASES: Case[] = TABLE.map(([name, object, field]) => ({ name, object, field }));
