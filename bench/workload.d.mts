import type { KubeObject } from '../src/kube/types/index.ts';

export function workload(form: 'pods' | 'deployments', nodes: number, pods: number): Generator<KubeObject>;
