import type { KubeObject } from '../src/kube/types/index.ts';

export const shapes: Record<'replicas' | 'completions' | 'services' | 'mixed', (size: number) => KubeObject[]>;
