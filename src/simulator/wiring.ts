import type { KubeObject } from '../kube/types/index.ts';
import { CONTROLLERS } from './controllers/index.ts';
import type { Wiring } from './world.ts';

export function wiringFor(_objects: readonly KubeObject[]): Wiring {
  return { controllers: CONTROLLERS };
}
