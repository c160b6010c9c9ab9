export { HOST, ZONE } from '../../support/builders.ts';

export const ZONES = ['a', 'b', 'c'];
export const APPS = ['web', 'db', 'cache'];
export const GPU = 'example.com/gpu';
export const IMAGES = { 'web:1': 900e6, 'example.com/db:latest': 2500e6, 'localhost:5000/tiny:latest': 40e6 };
export const NAMESPACES = ['default', 'shop', 'batch'];

/** Each cluster stresses a few of these, so that they often decide the outcome. */
export const THEMES = [
  'selection',
  'taints',
  'resources',
  'affinity',
  'spread',
  'ports',
  'volumes',
  'images',
  'priorities',
  'nominations',
  'configuration',
  'devices',
] as const;

export type Themes = ReadonlySet<(typeof THEMES)[number]>;

export function object(apiVersion: string, kind: string, metadata: object, rest: object = {}): any {
  return { apiVersion, kind, metadata, ...rest };
}

function priorityClass(name: string, value: number, preemptionPolicy?: string) {
  return object('scheduling.k8s.io/v1', 'PriorityClass', { name }, { value, preemptionPolicy });
}

/** In every cluster. The API server's admission plugins cache these, so they never change. */
export const FIXTURES = [
  object('v1', 'Namespace', { name: 'shop', labels: { env: 'prod' } }),
  object('v1', 'Namespace', { name: 'batch', labels: { env: 'test' } }),
  priorityClass('low', -10),
  priorityClass('medium', 100),
  priorityClass('high', 1000),
  priorityClass('polite-medium', 100, 'Never'),
  priorityClass('polite-high', 1000, 'Never'),
  object(
    'node.k8s.io/v1',
    'RuntimeClass',
    { name: 'sandbox' },
    {
      handler: 'sandbox',
      overhead: { podFixed: { cpu: '250m', memory: '120Mi' } },
      scheduling: { tolerations: [{ key: 'dedicated', operator: 'Exists' }] },
    },
  ),
];
