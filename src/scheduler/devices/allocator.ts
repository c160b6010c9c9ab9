import { cache } from '../../collections/cache.ts';
import { groupBy, memoize } from '../../collections/lists.ts';
import { derivedFrom } from '../../control/derived.ts';
import type { View } from '../../control/view.ts';
import { isEqual } from '../../kube/json.ts';
import { matchesNodeSelector } from '../../kube/selectors.ts';
import type {
  Device,
  DeviceAllocation,
  Node,
  NodeSelector,
  ResourceClaim,
  ResourceSlice,
} from '../../kube/types/index.ts';
import { qualified, selectsDevice } from './cel.ts';
import { choicesOf } from './claims.ts';

interface Offer {
  readonly id: string;
  readonly slice: ResourceSlice['spec'];
  readonly device: Device;
}

type Choice = ReturnType<typeof choicesOf>[number];

interface Pick {
  readonly claim: ResourceClaim;
  readonly choice: Choice;
  readonly offer: Offer;
}

/** kube-scheduler gives a node ten seconds. The search is exponential at worst, so here it gets this many steps. */
const MOST_STEPS = 200_000;

const tests = cache<Allocator, string, (node: Node) => boolean>();
const textOf = memoize((spec: ResourceClaim['spec']) => JSON.stringify(spec));

function idOf(driver: string, pool: string, device: string): string {
  return `${driver}/${pool}/${device}`;
}

function attributeOf({ slice, device }: Offer, name: string): unknown {
  return Object.entries(device.attributes ?? {}).find(([own]) => qualified(slice.driver, own) === name)?.[1];
}

/** Whether the claim's constraints still hold with one more device. */
function agrees(picks: readonly Pick[], next: Pick): boolean {
  return (next.claim.spec.devices?.constraints ?? []).every(({ requests = [], matchAttribute }) => {
    const isBound = ({ claim, choice }: Pick): boolean =>
      claim === next.claim &&
      (requests.length === 0 || requests.some((name) => `${choice.name}/`.startsWith(`${name}/`)));
    if (matchAttribute === undefined || !isBound(next)) return true;
    const [value, first] = [attributeOf(next.offer, matchAttribute), picks.find(isBound)];
    return value !== undefined && (!first || isEqual(value, attributeOf(first.offer, matchAttribute)));
  });
}

/** The nodes that reach all of these devices. */
function reachOf(offers: readonly Offer[]): NodeSelector | undefined {
  const node = offers.find(({ slice }) => slice.nodeName)?.slice.nodeName;
  if (node) return { nodeSelectorTerms: [{ matchFields: [{ key: 'metadata.name', operator: 'In', values: [node] }] }] };
  const terms = offers.flatMap(({ slice }) => slice.nodeSelector?.nodeSelectorTerms ?? []);
  const matchExpressions = terms.flatMap((term) => term.matchExpressions ?? []);
  const matchFields = terms.flatMap((term) => term.matchFields ?? []);
  return terms.length > 0 ? { nodeSelectorTerms: [{ matchExpressions, matchFields }] } : undefined;
}

/** Finds devices for claims, among the devices and claims of one moment. */
class Allocator {
  private readonly taken: ReadonlySet<string>;
  private readonly slicesByNode: ReadonlyMap<string | undefined, ResourceSlice[]>;

  constructor(private readonly view: View) {
    const results = view.list('ResourceClaim').flatMap(({ status }) => status?.allocation?.devices?.results ?? []);
    this.taken = new Set(
      results.flatMap(({ driver, pool, device, adminAccess }) => (adminAccess ? [] : idOf(driver, pool, device))),
    );
    this.slicesByNode = groupBy(view.list('ResourceSlice'), ({ spec }) => spec.nodeName || undefined);
  }

  /** Returns a test of whether a node has devices for all these claims. A waiting pod asks that at every retry. */
  testFor(claims: readonly ResourceClaim[]): (node: Node) => boolean {
    const question = claims.map(({ spec }) => textOf(spec)).join();
    return tests(this, question, () => memoize((node) => this.allocate(claims, node) !== undefined));
  }

  /** An allocation on this node for each claim, or undefined if they cannot all have one. */
  allocate(claims: readonly ResourceClaim[], node: Node): DeviceAllocation[] | undefined {
    // Most nodes have no device at all.
    const isBare = !this.slicesByNode.has(node.metadata.name) && !this.slicesByNode.has(undefined);
    if (isBare && claims.some(({ spec }) => spec.devices?.requests?.length)) return undefined;
    const picks = this.search(claims, this.offersOn(node));
    return (
      picks &&
      claims.map((claim) => {
        const own = picks.filter((pick) => pick.claim === claim);
        const results = own.map(({ choice: { name, adminAccess }, offer: { slice, device } }) => ({
          request: name,
          driver: slice.driver,
          pool: slice.pool.name,
          device: device.name,
          adminAccess,
        }));
        return { devices: { results }, nodeSelector: reachOf(own.map(({ offer }) => offer)) };
      })
    );
  }

  /** The devices that the node reaches. Only the latest generation of a pool counts. */
  private offersOn(node: Node): Offer[] {
    const shared = (this.slicesByNode.get(undefined) ?? []).filter(
      ({ spec }) => spec.allNodes || (spec.nodeSelector && matchesNodeSelector(spec.nodeSelector, node)),
    );
    const slices = [...(this.slicesByNode.get(node.metadata.name) ?? []), ...shared].map(({ spec }) => spec);
    return [...groupBy(slices, ({ driver, pool }) => idOf(driver, pool.name, '')).values()].flatMap((ofPool) => {
      const latest = Math.max(...ofPool.map(({ pool }) => pool.generation ?? 0));
      return ofPool
        .filter(({ pool }) => (pool.generation ?? 0) === latest)
        .flatMap((slice) =>
          (slice.devices ?? []).map((device) => ({
            id: idOf(slice.driver, slice.pool.name, device.name),
            slice,
            device,
          })),
        );
    });
  }

  private matching({ deviceClassName, selectors = [] }: Choice, offers: readonly Offer[]): Offer[] {
    const all = [...(this.view.get('DeviceClass', deviceClassName)?.spec?.selectors ?? []), ...selectors];
    return offers.filter(({ slice, device }) => all.every((selector) => selectsDevice(selector, slice.driver, device)));
  }

  /** Meets the requests in turn, and goes back to try other devices when a later one cannot be met. */
  private search(claims: readonly ResourceClaim[], offers: readonly Offer[]): readonly Pick[] | undefined {
    const requests = claims.flatMap((claim) =>
      (claim.spec.devices?.requests ?? []).map((request) => ({ claim, choices: choicesOf(request) })),
    );
    let steps = 0;
    const meet = (position: number, picks: readonly Pick[]): readonly Pick[] | undefined => {
      const request = requests[position];
      if (!request) return picks;
      const { claim } = request;
      for (const choice of request.choices) {
        const matching = this.matching(choice, offers);
        const isFree = ({ id }: Offer): boolean =>
          choice.adminAccess
            ? !picks.some((pick) => pick.claim === claim && pick.offer.id === id)
            : !this.taken.has(id) && !picks.some((pick) => pick.offer.id === id);
        const free = matching.filter(isFree);
        const take = (count: number, from: number, chosen: readonly Pick[]): readonly Pick[] | undefined => {
          if (count === 0) return meet(position + 1, chosen);
          for (let i = from; i + count <= free.length && steps++ < MOST_STEPS; i++) {
            const pick = { claim, choice, offer: free[i] as Offer };
            const found = agrees(chosen, pick) && take(count - 1, i + 1, [...chosen, pick]);
            if (found) return found;
          }
          return undefined;
        };
        const found = take(
          choice.allocationMode === 'All' ? Math.max(1, matching.length) : (choice.count ?? 1),
          0,
          picks,
        );
        if (found) return found;
      }
      return undefined;
    };
    return meet(0, []);
  }
}

export const allocatorIn = derivedFrom(
  ['DeviceClass', 'ResourceSlice', 'ResourceClaim'],
  (view) => new Allocator(view),
);
