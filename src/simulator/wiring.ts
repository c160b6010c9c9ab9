import { isKind } from '../kube/kinds.ts';
import type { KubeObject } from '../kube/types/index.ts';
import { CONTROLLERS } from './controllers/index.ts';
import { customControllers } from './custom/index.ts';
import { injectorFor } from './injection.ts';
import { OPERATOR } from './operator.ts';
import { webhookWatcher } from './webhooks.ts';
import type { ClusterWiring } from './world.ts';

/** The operator runs only where there is, or will be, something of its own to enforce. */
export function wiringFor(objects: readonly KubeObject[]): ClusterWiring {
  const hasOperator = objects.some((object) => isKind(object, 'PlacementPolicy') || isKind(object, 'Headroom'));
  const hasWebhooks = objects.some(({ kind }) => kind.endsWith('WebhookConfiguration'));
  const inject = injectorFor(objects);
  const controllers = [...(hasWebhooks ? [webhookWatcher] : []), ...CONTROLLERS, ...customControllers(objects)];
  if (!hasOperator) return { controllers, inject };
  return { controllers: [...controllers, ...OPERATOR.controllers], webhook: OPERATOR.webhook, inject };
}
