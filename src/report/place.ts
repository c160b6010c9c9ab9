import type { NodeLoad, PlacedPod, PlaceResult } from '../answers/place.ts';
import { countOf, groupBy, sumOf } from '../collections/lists.ts';
import { counted } from '../collections/words.ts';
import { basisLines, sections, styled, zoneTitle } from './basis.ts';
import { pendingNames, refusedLines } from './diagnosis.ts';
import { columns, printable, type Terminal, wrap } from './terminal.ts';

/** Beyond this many nodes the drawing would not fit a screen, and zones are drawn instead. */
const MOST_DRAWN = 16;
const MOST_ROWS = 8;
const MOST_CAUSES = 5;
const MOST_ON_A_NODE = 12;
const BAR_CELLS = 10;
const TIGHT = 0.9;
const BUSY = 0.7;

const byName = new Intl.Collator('en', { numeric: true }).compare;

function fullness(nodes: readonly NodeLoad[], resource: string): number {
  const allocatable = sumOf(nodes, (node) => node.allocatable[resource] ?? 0);
  return allocatable === 0 ? 0 : sumOf(nodes, (node) => node.requested[resource] ?? 0) / allocatable;
}

function gauges(nodes: readonly NodeLoad[], { paint, width }: Terminal): string {
  const cells = width < 100 ? BAR_CELLS / 2 : BAR_CELLS;
  const gauge = (resource: string): string => {
    const share = fullness(nodes, resource);
    const filled = Math.min(cells, share > 0 ? Math.max(1, Math.round(share * cells)) : 0);
    const bar =
      paint(share >= TIGHT ? 'red' : share >= BUSY ? 'yellow' : 'green', '█'.repeat(filled)) +
      paint('dim', '░'.repeat(cells - filled));
    return `${resource} ${bar} ${`${Math.round(share * 100)}%`.padStart(4)}`;
  };
  const ratio = (resource: string): string =>
    `${resource} ${sumOf(nodes, (node) => node.requested[resource] ?? 0)}/${sumOf(nodes, (node) => node.allocatable[resource] ?? 0)}`;
  const devices = new Set(
    nodes.flatMap(({ allocatable }) =>
      Object.keys(allocatable).filter((name) => name.includes('/') && allocatable[name]),
    ),
  );
  const scarce = [...devices].filter((name) => name.includes('gpu') || fullness(nodes, name) > 0);
  return [gauge('cpu'), gauge('memory'), ...['pods', ...scarce].map(ratio).map(printable)].join('  ');
}

/** `web`, or `shop/web` when pods of several namespaces are shown. */
type Naming = (pod: PlacedPod) => string;

function naming(pods: readonly PlacedPod[], by: (pod: PlacedPod) => string): Naming {
  const isMixed = pods.some(({ namespace }) => namespace !== pods[0]?.namespace);
  return (pod) => (isMixed ? `${pod.namespace}/${by(pod)}` : by(pod));
}

function ownerName({ owner, name }: PlacedPod): string {
  return owner?.slice(owner.indexOf('/') + 1) ?? name;
}

/** A StatefulSet's pods have names that mean something. */
function shortName(pod: PlacedPod): string {
  return pod.owner?.startsWith('statefulset/') ? pod.name : ownerName(pod);
}

function newFirst(pods: readonly PlacedPod[]): PlacedPod[] {
  return [...pods.filter((pod) => pod.new), ...pods.filter((pod) => !pod.new)];
}

function nodeLines(
  node: NodeLoad,
  pods: readonly PlacedPod[],
  name: Naming,
  indent: number,
  terminal: Terminal,
): string[] {
  const marks = [...(node.ready ? [] : ['NotReady']), ...node.taints.map((taint) => `taint ${taint}`)];
  const groups = [...groupBy(newFirst(pods), (pod) => `${pod.new ? '+' : ''}${name(pod)}`)];
  const labels = groups
    .slice(0, MOST_ON_A_NODE)
    .map(([label, { length }]) => (length > 1 ? `${label}×${length}` : label));
  const hidden = sumOf(groups.slice(MOST_ON_A_NODE), ([, { length }]) => length);
  const cargo = [...labels, ...(hidden > 0 ? [`and ${hidden} more`] : [])].join(', ');
  return [
    `  ${terminal.paint('bold', printable(node.name).padEnd(indent))}  ${gauges([node], terminal)}`,
    ...(marks.length > 0 ? styled(marks.join(', '), 'dim', terminal, '      ') : []),
    ...(cargo ? wrap(cargo, terminal.width, '      ') : []),
  ];
}

function byZone(nodes: readonly NodeLoad[]): [string, NodeLoad[]][] {
  return [...groupBy(nodes, ({ zone }) => zoneTitle(zone))].sort(([a], [b]) => byName(a, b));
}

function drawing(nodes: readonly NodeLoad[], pods: readonly PlacedPod[], terminal: Terminal): string[] {
  const onNode = groupBy(pods, ({ node }) => node);
  const name = naming(pods, shortName);
  const widest = nodes.reduce((most, node) => Math.max(most, node.name.length), 0);
  const zones = byZone(nodes).map(([zone, members]) => [
    ...(nodes.every((node) => node.zone === null) ? [] : [terminal.paint('cyan', printable(zone))]),
    ...members
      .sort((a, b) => byName(a.name, b.name))
      .flatMap((node) => nodeLines(node, onNode.get(node.name) ?? [], name, widest, terminal)),
  ]);
  return sections(...zones);
}

function gaugeRows(title: string, rows: readonly [string, readonly NodeLoad[]][], terminal: Terminal): string[] {
  const widest = Math.max(...rows.map(([label]) => label.length));
  return [
    terminal.paint('cyan', title),
    ...rows.map(([label, nodes]) => `  ${printable(label).padEnd(widest)}  ${gauges(nodes, terminal)}`),
  ];
}

function workloadTable({ nodes, pods }: PlaceResult, { paint }: Terminal): string[] {
  const zoneOf = new Map(nodes.map(({ name, zone }) => [name, zoneTitle(zone)]));
  const zones = byZone(nodes)
    .slice(0, MOST_ROWS)
    .map(([zone]) => zone);
  const name = naming(pods, (pod) => (pod.owner === null ? '(pods without a controller)' : ownerName(pod)));
  const workloads = [
    ...groupBy(
      pods.filter(({ node }) => node),
      name,
    ),
  ]
    .map(([label, members]) => ({ label, members, isNew: members.some((pod) => pod.new) }))
    .sort((a, b) => Number(b.isNew) - Number(a.isNew) || b.members.length - a.members.length);
  const rows = workloads
    .slice(0, MOST_ROWS)
    .map(({ label, members, isNew }) => [
      `${isNew ? '+' : ''}${label}`,
      ...[members.length, new Set(members.map(({ node }) => node)).size].map(String),
      ...zones.map((zone) => String(countOf(members, ({ node }) => zoneOf.get(node ?? '') === zone))),
    ]);
  if (rows.length === 0) return [];
  const [heading = '', ...table] = columns([['workload', 'pods', 'nodes', ...zones], ...rows], '  ');
  const hidden = workloads.length - rows.length;
  return [paint('dim', heading), ...table, ...(hidden > 0 ? [paint('dim', `  and ${hidden} more`)] : [])];
}

/** The nodes that get new pods, if they are few enough to draw; or else the fullest. */
function notableNodes({ nodes, pods }: PlaceResult, terminal: Terminal): string[] {
  const receiving = new Set(pods.flatMap((pod) => (pod.new && pod.node) || []));
  if (receiving.size > 0 && receiving.size <= MOST_ROWS) {
    return drawing(
      nodes.filter(({ name }) => receiving.has(name)),
      pods.filter((pod) => pod.new),
      terminal,
    );
  }
  const load = (node: NodeLoad): number =>
    Math.max(...['cpu', 'memory', 'pods'].map((resource) => fullness([node], resource)));
  const fullest = nodes
    .map((node) => ({ node, load: load(node) }))
    .sort((a, b) => b.load - a.load)
    .slice(0, 3);
  return gaugeRows(
    'Fullest nodes',
    fullest.map(({ node }) => [node.name, [node]]),
    terminal,
  );
}

function overview(result: PlaceResult, terminal: Terminal): string[] {
  const zones = byZone(result.nodes);
  const zoneRows = zones
    .slice(0, MOST_ROWS)
    .map(([zone, nodes]): [string, NodeLoad[]] => [`${zone}, ${counted(nodes.length, 'node')}`, nodes]);
  return sections(
    gaugeRows(zones.length > MOST_ROWS ? `${MOST_ROWS} of ${zones.length} zones` : 'Zones', zoneRows, terminal),
    notableNodes(result, terminal),
    workloadTable(result, terminal),
    [terminal.paint('dim', '--all-nodes draws every node.')],
  );
}

function pendingLines({ pending }: PlaceResult, terminal: Terminal): string[] {
  const lines = pending
    .slice(0, MOST_ROWS)
    .flatMap((group) => [
      ...styled(`Pending: ${pendingNames(group)}`, 'red', terminal),
      ...wrap(group.cause, terminal.width, '  '),
    ]);
  if (lines.length === 0) return [];
  const more = pending.length > MOST_CAUSES ? `And ${counted(pending.length - MOST_CAUSES, 'rarer cause')}. ` : '';
  return [...lines, terminal.paint('dim', `${more}\`stowage explain\` tells what would make them fit.`)];
}

export function placeLines(result: PlaceResult, terminal: Terminal, allNodes = false): string[] {
  const { pods, nodes } = result;
  const used = new Set(pods.map(({ node }) => node));
  const occupied = nodes.filter(({ name }) => used.has(name));
  const drawn = allNodes || nodes.length <= MOST_DRAWN ? nodes : occupied;
  const [placed, fresh] = [countOf(pods, ({ node }) => node !== null), countOf(pods, (pod) => pod.new === true)];
  const summary = [
    `${counted(placed, 'pod')} on ${occupied.length < nodes.length ? `${occupied.length} of ` : ''}${counted(nodes.length, 'node')}`,
    ...(fresh > 0 ? [`${fresh} new (+)`] : []),
    ...(placed < pods.length ? [`${pods.length - placed} Pending`] : []),
  ];
  const body = sections(
    [terminal.paint('bold', summary.join(', '))],
    allNodes || drawn.length <= MOST_DRAWN ? drawing(drawn, pods, terminal) : overview(result, terminal),
    pendingLines(result, terminal),
    refusedLines(result.refused, terminal),
  );
  return [...body, ...basisLines(result, terminal)];
}
