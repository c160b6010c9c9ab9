import { counted } from '../../collections/words.ts';
import { zoneOf } from '../../kube/nodes.ts';
import { HOUR } from '../../kube/time.ts';
import { checkZone } from '../../simulator/operations/zones.ts';
import type { World } from '../../simulator/world.ts';
import { tenantsOf } from '../drain.ts';
import type { Observation } from '../drill.ts';
import { neverReplaced } from '../node-loss.ts';
import type { Maintenance } from './maintenance.ts';

/** Long enough for pods to be evicted from a large zone, for disks to be detached, and for new nodes to boot. */
const WATCHED_FOR = 3 * HOUR;

export function zoneLossMaintenance(start: World, zone: string): Maintenance {
  checkZone(start.view, zone);
  const nodes = start.view.list('Node').flatMap((node) => (zoneOf(node) === zone ? node.metadata.name : []));
  return {
    title: `the loss of ${zone.startsWith('zone') ? '' : 'zone '}${zone} (${counted(nodes.length, 'node')})`,
    manner: 'Its nodes go silent at once and stay in the cluster, and no node boots there.',
    nodes,
    action: { failZone: zone },
    limit: WATCHED_FOR,
    outage: { rule: 'zone-loss-outage', occasion: `when the zone ${zone} goes` },
    isFinished: () => true,
    observe: (trial): Iterable<Observation> =>
      neverReplaced(
        trial,
        nodes.flatMap((node) => tenantsOf(trial.before, node)),
      ),
  };
}
