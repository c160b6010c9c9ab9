import type { Change } from '../control/view.ts';
import { isKind } from '../kube/kinds.ts';
import type { KubeObject, Pod } from '../kube/types/index.ts';
import { serve } from './api-server.ts';
import { CONTROLLERS } from './controllers/index.ts';
import { trackReplicas } from './controllers/replica-tally.ts';
import { customControllers } from './custom/index.ts';
import { injectorFor } from './injection.ts';
import { OPERATOR } from './operator.ts';
import { trackServing } from './serving.ts';
import { webhookWatcher } from './webhooks.ts';
import type { ClusterWiring, World } from './world.ts';

function track(world: World, change: Change): void {
  trackServing(world, change);
  if (change.kind === 'Pod') trackReplicas(world, change as Change<Pod>);
}

/** The operator runs only where there is, or will be, something of its own to enforce. */
export function wiringFor(objects: readonly KubeObject[]): ClusterWiring {
  const hasOperator = objects.some((object) => isKind(object, 'PlacementPolicy') || isKind(object, 'Headroom'));
  const hasWebhooks = objects.some(({ kind }) => kind.endsWith('WebhookConfiguration'));
  const inject = injectorFor(objects);
  const controllers = [...(hasWebhooks ? [webhookWatcher] : []), ...CONTROLLERS, ...customControllers(objects)];
  if (!hasOperator) return { controllers, inject, serve, track };
  return { controllers: [...controllers, ...OPERATOR.controllers], webhook: OPERATOR.webhook, inject, serve, track };
}
