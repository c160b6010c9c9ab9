import { HOST, node, template, ZONE } from '../../support/builders.ts';
import type { Judging } from '../expectation.ts';
import type { PlayOptions } from '../play.ts';

/** A scenario that is aimed at a rule that a simulator could get wrong. */
export interface Probe extends Judging, PlayOptions {
  about: string;
  objects: object[];
  spec: { pods: object[]; steps: object[]; cluster?: object; until: string };
}

export const QUICK = { startup: '3s' };

export function forApp(app: string, behaviour: object) {
  return { selector: { matchLabels: { app } }, ...QUICK, ...behaviour };
}

/** Nodes `a1`, `a2`, … of zone `a`. */
export function zoneOf(zone: string, count: number, options = {}) {
  return Array.from({ length: count }, (_, index) => node(`${zone}${index + 1}`, { zone, ...options }));
}

export function on(name: string) {
  return { nodeSelector: { [HOST]: name } };
}

export function prefers(name: string, key = HOST) {
  const preference = { matchExpressions: [{ key, operator: 'In', values: [name] }] };
  return {
    affinity: { nodeAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, preference }] } },
  };
}

export function wholeZone(zone: string) {
  return { matchLabels: { [ZONE]: zone } };
}

export function leavesAfter(tolerationSeconds: number, key = 'node.kubernetes.io/unreachable') {
  return { tolerations: [{ key, operator: 'Exists', effect: 'NoExecute', tolerationSeconds }] };
}

export function newImage(at: string, target: string, tag = 2) {
  const [, app] = target.split('/');
  const containers = [{ ...template(app).spec.containers[0], image: `${app}:${tag}` }];
  return { at, patch: { target, merge: { spec: { template: { spec: { containers } } } } } };
}

export function scale(at: string, target: string, replicas: number) {
  return { at, scale: { target, replicas } };
}

export function priorityClass(name: string, value: number, rest = {}) {
  return { apiVersion: 'scheduling.k8s.io/v1', kind: 'PriorityClass', metadata: { name }, value, ...rest };
}

export function rolling(rollingUpdate: object, spec = {}) {
  return { spec: { strategy: { rollingUpdate }, ...spec } };
}
