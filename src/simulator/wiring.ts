import { isKind } from '../kube/kinds.ts';
import type { KubeObject } from '../kube/types/index.ts';
import { CONTROLLERS } from './controllers/index.ts';
import { customControllers } from './custom/index.ts';
import { OPERATOR } from './operator.ts';
import type { Wiring } from './world.ts';

/** The operator runs only where there is, or will be, something of its own to enforce. */
export function wiringFor(objects: readonly KubeObject[]): Wiring {
  const hasOperator = objects.some((object) => isKind(object, 'PlacementPolicy') || isKind(object, 'Headroom'));
  const controllers = [...CONTROLLERS, ...customControllers(objects)];
  if (!hasOperator) return { controllers };
  return { controllers: [...controllers, ...OPERATOR.controllers], webhook: OPERATOR.webhook };
}
