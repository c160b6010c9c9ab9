import type { Dice } from './dice.ts';
import { HOST, object, ZONE, ZONES } from './vocabulary.ts';

const DRIVER = 'disk.example.com';
const EBS = 'ebs.csi.aws.com';
const BOUND = 8;
const WAITING = 6;
const STORAGE = 'storage.k8s.io/v1';

export function randomVolumes(dice: Dice, isProbe: boolean) {
  const claim = (claimName: string) => ({ persistentVolumeClaim: { claimName } });
  const source = () => {
    if (dice.odds(0.12)) {
      const readOnly = dice.odds(0.5);
      const iscsi = { targetPortal: '10.0.0.9:3260', iqn: 'iqn.2001-04.com.example:disk', lun: 0, readOnly };
      return dice.pick<object>(
        { iscsi },
        { awsElasticBlockStore: { volumeID: dice.pick('vol-1', 'vol-2') } },
        { emptyDir: {} },
      );
    }
    if (isProbe && dice.odds(0.12)) return { ephemeral: { volumeClaimTemplate: { spec: waitingSpec(dice) } } };
    if (isProbe && dice.odds(0.02)) return claim('missing');
    return claim(
      dice.odds(isProbe ? 0.5 : 0.85) ? `bound${dice.between(0, BOUND - 1)}` : `waiting${dice.between(0, WAITING - 1)}`,
    );
  };
  return dice.list(1, dice.pick(1, 2, 3), (i) => ({ name: `v${i}`, ...source() }));
}

function waitingSpec(dice: Dice) {
  return {
    accessModes: [dice.odds(0.9) ? 'ReadWriteOnce' : 'ReadWriteMany'],
    storageClassName: dice.odds(0.05) ? dice.pick('immediate', 'unknown') : dice.pick('dynamic', 'dynamic', 'local'),
    resources: { requests: { storage: dice.pick('1Gi', '5Gi', '20Gi') } },
    selector: dice.maybe(0.1, () => ({ matchLabels: { speed: 'fast' } })),
  };
}

function needs(key: string, values: string[]) {
  return { required: { nodeSelectorTerms: [{ matchExpressions: [{ key, operator: 'In', values }] }] } };
}

function boundPair(dice: Dice, i: number) {
  const [name, volumeName] = [`bound${i}`, `pv${i}`];
  const accessModes = [dice.odds(0.15) ? 'ReadWriteOncePod' : 'ReadWriteOnce'];
  const zoneLabel = () => ({
    [dice.pick(ZONE, 'failure-domain.beta.kubernetes.io/zone')]: dice.some(...ZONES).join('__'),
  });
  const volume = object(
    'v1',
    'PersistentVolume',
    { name: volumeName, labels: dice.maybe(0.2, zoneLabel) },
    {
      spec: {
        accessModes,
        capacity: { storage: '1Gi' },
        claimRef: { namespace: 'default', name },
        csi: { driver: dice.pick(DRIVER, DRIVER, EBS), volumeHandle: `vol-${i}` },
        nodeAffinity: dice.maybe(0.35, () => needs(ZONE, dice.some(...ZONES))),
      },
      status: { phase: 'Bound' },
    },
  );
  const annotations = dice.maybe(0.98, () => ({ 'pv.kubernetes.io/bind-completed': 'yes' }));
  const claim = object(
    'v1',
    'PersistentVolumeClaim',
    { name, namespace: 'default', annotations },
    {
      spec: { accessModes, volumeName, resources: { requests: { storage: '1Gi' } } },
      status: { phase: annotations ? (dice.odds(0.98) ? 'Bound' : 'Lost') : 'Pending' },
    },
  );
  return dice.odds(0.98) ? [volume, claim] : [claim];
}

function freeVolume(dice: Dice, i: number, node: string) {
  const claimRef = dice.maybe(0.08, () => ({ namespace: 'default', name: `waiting${i}` }));
  return object(
    'v1',
    'PersistentVolume',
    { name: `free${i}`, labels: dice.maybe(0.5, () => ({ speed: 'fast' })) },
    {
      spec: {
        accessModes: dice.pick(['ReadWriteOnce'], ['ReadWriteOnce', 'ReadWriteMany']),
        // Sizes differ, since kube-scheduler picks among equal volumes at random.
        capacity: { storage: `${dice.pick(2, 10, 30) * 1024 + i}Mi` },
        storageClassName: dice.pick('local', 'local', 'local', 'dynamic'),
        volumeMode: dice.maybe(0.05, () => 'Block'),
        local: { path: `/mnt/${i}` },
        nodeAffinity: dice.odds(0.7) ? needs(HOST, [node]) : needs(ZONE, dice.some(...ZONES)),
        claimRef,
      },
      status: { phase: dice.odds(0.92) ? 'Available' : 'Released' },
    },
  );
}

function classes(dice: Dice) {
  const volumeBindingMode = 'WaitForFirstConsumer';
  const allowedTopologies = dice.maybe(0.4, () => [
    { matchLabelExpressions: [{ key: ZONE, values: dice.some(...ZONES) }] },
  ]);
  return [
    object(STORAGE, 'StorageClass', { name: 'immediate' }, { provisioner: DRIVER }),
    object(
      STORAGE,
      'StorageClass',
      { name: 'local' },
      { provisioner: 'kubernetes.io/no-provisioner', volumeBindingMode },
    ),
    object(STORAGE, 'StorageClass', { name: 'dynamic' }, { provisioner: DRIVER, volumeBindingMode, allowedTopologies }),
  ];
}

function capacities(dice: Dice) {
  const pool = (i: number) =>
    object(
      STORAGE,
      'CSIStorageCapacity',
      { name: `pool${i}`, namespace: 'default' },
      {
        storageClassName: dice.odds(0.9) ? 'dynamic' : 'immediate',
        nodeTopology: dice.maybe(0.9, () => ({
          matchLabels: dice.maybe(0.9, () => ({ [ZONE]: dice.pick(...ZONES) })),
        })),
        capacity: dice.maybe(0.9, () => dice.pick('3Gi', '10Gi', '100Gi')),
        maximumVolumeSize: dice.maybe(0.3, () => dice.pick('2Gi', '50Gi')),
      },
    );
  return [
    object(STORAGE, 'CSIDriver', { name: DRIVER }, { spec: { storageCapacity: dice.odds(0.8) } }),
    ...dice.list(0, 5, pool),
  ];
}

function limits(dice: Dice, name: string) {
  const drivers = dice.some(DRIVER, EBS).map((driver) => ({
    name: driver,
    nodeID: name,
    allocatable: dice.maybe(0.9, () => ({ count: dice.between(1, 3) })),
  }));
  const annotations = dice.maybe(0.6, () => ({
    'storage.alpha.kubernetes.io/migrated-plugins': 'kubernetes.io/aws-ebs',
  }));
  const attachment = (i: number) =>
    object(
      STORAGE,
      'VolumeAttachment',
      { name: `${name}-${i}` },
      {
        spec: { attacher: DRIVER, nodeName: name, source: { persistentVolumeName: `pv${dice.between(0, BOUND - 1)}` } },
      },
    );
  return [object(STORAGE, 'CSINode', { name, annotations }, { spec: { drivers } }), ...dice.list(0, 1, attachment)];
}

export function randomStorage(dice: Dice, nodes: string[]) {
  const waiting = (i: number) => {
    const annotations = dice.maybe(0.08, () => ({ 'volume.kubernetes.io/selected-node': dice.pick(...nodes) }));
    return object(
      'v1',
      'PersistentVolumeClaim',
      { name: `waiting${i}`, namespace: 'default', annotations },
      { spec: waitingSpec(dice) },
    );
  };
  return [
    ...classes(dice),
    ...dice.list(BOUND, BOUND, (i) => boundPair(dice, i)).flat(),
    ...dice.list(WAITING, WAITING, waiting),
    ...dice.list(2, 8, (i) => freeVolume(dice, i, dice.pick(...nodes))),
    ...(dice.odds(0.5) ? capacities(dice) : []),
    ...(dice.odds(0.6) ? nodes.filter(() => dice.odds(0.85)).flatMap((name) => limits(dice, name)) : []),
  ];
}

/** The claims that the ephemeral volume controller would make, now and then late or with a stranger's in their place. */
export function ephemeralClaims(dice: Dice, { metadata, spec }: any) {
  return (spec.volumes ?? [])
    .filter(({ ephemeral }: any) => ephemeral && dice.odds(0.85))
    .map(({ name, ephemeral }: any) => {
      const ownerReferences = dice.maybe(0.85, () => [
        { apiVersion: 'v1', kind: 'Pod', name: metadata.name, controller: true },
      ]);
      const claim = { name: `${metadata.name}-${name}`, namespace: metadata.namespace, ownerReferences };
      return object('v1', 'PersistentVolumeClaim', claim, ephemeral.volumeClaimTemplate);
    });
}
