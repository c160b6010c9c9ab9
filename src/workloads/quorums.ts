import { memoize } from '../collections/lists.ts';
import { shareOf } from '../kube/quantity.ts';
import type { Container, KubeObject, PodTemplate } from '../kube/types/index.ts';

/** How many of a workload's pods must serve: `majority`, a count or a percentage. */
export const MIN_SERVING = 'stowage.dev/min-serving';
export const MIN_SERVING_VALUE = /^(majority|[1-9]\d*|([1-9]\d?|100)%)$/;

interface System {
  readonly name: string;
  /** The last part of the image's name, without its tag. */
  readonly image: RegExp;
  /** For an image that also runs without a quorum: what shows that this one has one. */
  readonly isVoting?: (container: Container, template: PodTemplate, keepsData: boolean) => boolean;
}

function listensOn({ ports = [] }: Container, name: RegExp, number?: number): boolean {
  return ports.some((port) => name.test(port.name ?? '') || port.containerPort === number);
}

function isKafkaController(container: Container, { metadata }: PodTemplate): boolean {
  const roles = container.env?.find(({ name }) => name.endsWith('PROCESS_ROLES'))?.value;
  const label = metadata?.labels?.['strimzi.io/controller-role'];
  return label === undefined ? listensOn(container, /controller/) || /controller/.test(roles ?? '') : label === 'true';
}

const SYSTEMS: readonly System[] = [
  { name: 'etcd', image: /^etcd(-(amd64|arm64))?$/ },
  { name: 'ZooKeeper', image: /^(cp-|kubernetes-)?zookeeper$/ },
  // Strimzi runs ZooKeeper from its Kafka image.
  { name: 'ZooKeeper', image: /^kafka$/, isVoting: ({ name }) => name === 'zookeeper' },
  { name: 'Kafka controller', image: /^(kafka|kafka-native|cp-kafka|cp-server)$/, isVoting: isKafkaController },
  { name: 'Consul', image: /^consul(-enterprise)?$/ },
  // With any other storage than Raft, Vault needs no disk of its own.
  {
    name: 'Vault',
    image: /^(vault(-enterprise)?|openbao)$/,
    isVoting: (_container, _template, keepsData) => keepsData,
  },
  { name: 'NATS', image: /^nats(-server)?$/ },
  { name: 'RabbitMQ', image: /^rabbitmq$/ },
  { name: 'Redis Sentinel', image: /^(redis|valkey)-sentinel$/ },
  {
    name: 'Redis Sentinel',
    image: /^(redis|valkey)$/,
    isVoting: (container) => /sentinel/.test(container.name) || listensOn(container, /sentinel/, 26379),
  },
  {
    name: 'MongoDB',
    image: /^(mongo|mongodb(-sharded|-(community|enterprise)-server)?|percona-server-mongodb)$/,
    isVoting: ({ name }) => name !== 'mongos',
  },
  { name: 'Galera', image: /galera$|^percona-xtradb-cluster$/ },
  { name: 'Galera', image: /^mariadb$/, isVoting: (container) => listensOn(container, /galera/, 4567) },
];

const systemsIn = memoize(({ containers }: PodTemplate['spec']) =>
  containers.flatMap((container) => {
    const image = container.image?.replace(/@.*/, '').replace(/^.*\//, '').replace(/:.*/, '') ?? '';
    return SYSTEMS.filter((system) => system.image.test(image)).map((system) => ({ system, container }));
  }),
);

/** The system whose members these pods are, if it is one that stops without a majority of them. */
export function quorumSystemOf(template: PodTemplate, keepsData: boolean): string | undefined {
  return systemsIn(template.spec).find(
    ({ system, container }) => system.isVoting?.(container, template, keepsData) ?? true,
  )?.system.name;
}

/** The first valid `min-serving` on these objects or templates. */
export function statedMinimum(
  holders: readonly (Pick<KubeObject, 'metadata'> | PodTemplate | undefined)[],
): string | undefined {
  return holders
    .map((holder) => holder?.metadata?.annotations?.[MIN_SERVING])
    .find((value) => MIN_SERVING_VALUE.test(value ?? ''));
}

/** It is never more than all the members, or a workload that an autoscaler has shrunk would count as down. */
export function podsFor(minimum: string, members: number): number {
  const count =
    minimum === 'majority'
      ? Math.floor(members / 2) + 1
      : shareOf(minimum.endsWith('%') ? minimum : Number(minimum), members, 'up');
  return Math.max(1, Math.min(members, count));
}
