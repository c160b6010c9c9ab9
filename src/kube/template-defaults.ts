import { memoize } from '../collections/lists.ts';
import { isEqual, isJsonObject, type JsonObject } from './json.ts';
import { isQuantity, milliValue, wholeValue } from './quantity.ts';
import { fill, inTurn, mapFields, mapItems, type Rewrite, within } from './rewrite.ts';

const BINARY_SUFFIXES = ['', 'Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'];
const DECIMAL_SUFFIXES = ['', 'k', 'M', 'G', 'T', 'P', 'E'];

/** As the API server stores it: `0.5` is `500m`, and `1.5Gi` is `1536Mi`. */
function canonicalQuantity(value: unknown): unknown {
  if (!isQuantity(value)) return value;
  const [whole, milli] = [wholeValue(value), milliValue(value)];
  if (!Number.isSafeInteger(whole) || /[eE][+-]?\d/.test(String(value))) return String(value);
  if (Number.isSafeInteger(milli) && milli % 1000 !== 0) return `${milli}m`;
  const [base, suffixes] = String(value).endsWith('i') ? [1024, BINARY_SUFFIXES] : [1000, DECIMAL_SUFFIXES];
  const power = whole === 0 ? 0 : suffixes.findLastIndex((_, exponent) => whole % base ** exponent === 0);
  return `${whole / base ** power}${suffixes[power]}`;
}

/** Fields whose keys and values are the user's own, empty strings included. */
const MAPS = new Set(['labels', 'annotations', 'nodeSelector', 'matchLabels', 'volumeAttributes', 'options']);
const RESOURCE_LISTS = new Set(['requests', 'limits', 'overhead']);
const QUANTITIES = new Set(['sizeLimit', 'divisor']);
/** Go cannot tell these from absent when they are false or 0. Other flags and numbers are pointers. */
const PLAIN_SCALARS = new Set([
  ...['hostNetwork', 'hostPID', 'hostIPC', 'stdin', 'stdinOnce', 'tty', 'readOnly', 'hostPort', 'partition'],
  ...['initialDelaySeconds', 'timeoutSeconds', 'periodSeconds', 'successThreshold', 'failureThreshold'],
]);
/** Empty, these mean something other than absent. */
const KEPT_EMPTY = new Set(['storageClassName', 'containers', 'nodeSelectorTerms', 'topologyKey']);

function storedField(value: unknown, field: string): unknown {
  if (value === null) return undefined;
  if (KEPT_EMPTY.has(field) && (value === '' || (Array.isArray(value) && value.length === 0))) return value;
  if (value === '' || (!value && PLAIN_SCALARS.has(field))) return undefined;
  if (Array.isArray(value)) {
    return value.length === 0 ? undefined : mapItems(value, (item) => (isJsonObject(item) ? asStored(item) : item));
  }
  if (!isJsonObject(value)) return QUANTITIES.has(field) ? canonicalQuantity(value) : value;
  if (!MAPS.has(field) && !RESOURCE_LISTS.has(field)) return asStored(value);
  if (Object.keys(value).length === 0) return undefined;
  return MAPS.has(field) ? value : mapFields(canonicalQuantity)(value);
}

/** What is left after a trip through the API server's Go types: no empty values, and canonical quantities. */
const asStored: Rewrite = mapFields(storedField);

function pullPolicy(image: unknown): string {
  const [name = '', digest] = String(image ?? '').split('@');
  const tag = /:([^:/]+)$/.exec(name)?.[1];
  return tag === 'latest' || (name !== '' && !tag && !digest) ? 'Always' : 'IfNotPresent';
}

const handler = within({ httpGet: fill({ path: '/', scheme: 'HTTP' }), grpc: fill({ service: '' }) });
const probe = inTurn(fill({ timeoutSeconds: 1, periodSeconds: 10, successThreshold: 1, failureThreshold: 3 }), handler);
const podField = within({ fieldRef: fill({ apiVersion: 'v1' }), resourceFieldRef: fill({ divisor: '0' }) });
const fileMode = fill({ defaultMode: 0o644 });

const container = inTurn(
  fill(({ image }) => ({
    imagePullPolicy: pullPolicy(image),
    resources: {},
    terminationMessagePath: '/dev/termination-log',
    terminationMessagePolicy: 'File',
  })),
  within({
    ports: fill({ protocol: 'TCP' }),
    env: within({ valueFrom: podField }),
    readinessProbe: probe,
    livenessProbe: probe,
    startupProbe: probe,
    lifecycle: within({ postStart: handler, preStop: handler }),
  }),
);

export const claimDefaults: Rewrite = within({ spec: fill({ volumeMode: 'Filesystem' }) });

const volume = inTurn(
  fill((fields) => (Object.keys(fields).length === 1 ? { emptyDir: {} } : {})),
  within({
    secret: fileMode,
    configMap: fileMode,
    downwardAPI: inTurn(fileMode, within({ items: podField })),
    projected: inTurn(
      fileMode,
      within({
        sources: within({
          downwardAPI: within({ items: podField }),
          serviceAccountToken: fill({ expirationSeconds: 3600 }),
        }),
      }),
    ),
    hostPath: fill({ type: '' }),
    ephemeral: within({ volumeClaimTemplate: inTurn(fill({ metadata: {} }), claimDefaults) }),
    image: fill(({ reference }) => ({ pullPolicy: pullPolicy(reference) })),
    iscsi: fill({ iscsiInterface: 'default' }),
    rbd: fill({ pool: 'rbd', user: 'admin', keyring: '/etc/ceph/keyring' }),
    azureDisk: fill({ cachingMode: 'ReadWrite', kind: 'Shared', fsType: 'ext4', readOnly: false }),
  }),
);

/** `serviceAccount` is the old name of `serviceAccountName`, and the API server keeps the two equal. */
function withServiceAccount(spec: JsonObject): JsonObject {
  const name = spec.serviceAccountName ?? spec.serviceAccount;
  if (spec.serviceAccountName === name && spec.serviceAccount === name) return spec;
  return { ...spec, serviceAccountName: name, serviceAccount: name };
}

/** The defaults that a pod's scheduling and life depend on. */
export const podLifeDefaults: Rewrite = fill({
  restartPolicy: 'Always',
  schedulerName: 'default-scheduler',
  terminationGracePeriodSeconds: 30,
});

const podSpec = inTurn(
  podLifeDefaults,
  fill({ dnsPolicy: 'ClusterFirst', securityContext: {} }),
  withServiceAccount,
  within({ containers: container, initContainers: container, volumes: volume }),
);

/** A few defaults are empty values, which `asStored` takes out and `podSpec` puts back. */
const storedSpec = memoize((spec: JsonObject): JsonObject => {
  const result = podSpec(asStored(spec));
  return isEqual(result, spec) ? spec : result;
});

/** A pod template as the API server would return it. A restart changes only its metadata, so the spec is kept apart. */
export const templateDefaults: Rewrite = memoize(
  mapFields((value, field) =>
    field === 'spec' && isJsonObject(value) ? storedSpec(value) : storedField(value, field),
  ),
);
