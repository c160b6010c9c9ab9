import type { ExplainResult, NodeExplanation } from '../answers/explain.ts';
import { countOf, unique } from '../collections/lists.ts';
import { counted, listed } from '../collections/words.ts';
import { columns, type Terminal, wrap } from './terminal.ts';

type Scored = Extract<NodeExplanation, { feasible: true }>;

const MOST_ROWS = 5;

/** What a higher score from each plugin says of a node. */
const MEANINGS: Readonly<Record<string, string>> = {
  NodeResourcesFit: 'its free CPU and memory suit the pod better',
  NodeResourcesBalancedAllocation: 'its CPU and memory stay in better balance',
  NodeAffinity: 'it matches more of the preferred node affinity',
  TaintToleration: 'it has fewer PreferNoSchedule taints',
  PodTopologySpread: 'it spreads the pods more evenly',
  InterPodAffinity: 'it suits the preferred pod affinity and anti-affinity better',
  ImageLocality: "it has more of the pod's images already",
  VolumeBinding: 'its volumes suit the claims better',
};

function lead(winner: Scored, runnerUp: Scored): string {
  const reasons = Object.entries(winner.scores)
    .map(([plugin, score]) => ({ plugin, gain: score - (runnerUp.scores[plugin] ?? 0) }))
    .filter(({ gain }) => gain > 0)
    .sort((a, b) => b.gain - a.gain)
    .map(({ plugin, gain }) => `${MEANINGS[plugin] ?? plugin} (+${gain})`);
  return `${winner.name} beats ${runnerUp.name} by ${counted(winner.total - runnerUp.total, 'point')}: ${listed(reasons)}.`;
}

function whyItWon(ranked: readonly Scored[]): string {
  const [winner] = ranked as [Scored];
  const ties = countOf(ranked, ({ total }) => total === winner.total);
  const runnerUp = ranked[ties];
  const tie = `${ties} nodes tie for the top score, and kube-scheduler picks one of them at random.`;
  return [...(ties > 1 ? [tie] : []), ...(runnerUp ? [lead(winner, runnerUp)] : [])].join(' ');
}

/** The best nodes' scores from the plugins that tell them apart, and why the winner won. */
export function scoreLines({ nodes, node: chosen }: ExplainResult, { width, paint }: Terminal): string[] {
  const ranked = nodes
    .filter((node) => node.feasible)
    .sort((a, b) => b.total - a.total || Number(b.name === chosen) - Number(a.name === chosen));
  if (ranked.length < 2) return [];
  const shown = ranked.filter(({ name }, i) => i < MOST_ROWS || name === chosen);
  const plugins = Object.keys(ranked[0]?.scores ?? {}).filter(
    (plugin) => unique(shown.map(({ scores }) => scores[plugin])).length > 1,
  );
  if (plugins.length === 0) return wrap(whyItWon(ranked), width, '  ');
  const rows = shown.map(({ name, total, scores }) =>
    [name, total, ...plugins.map((plugin) => scores[plugin] ?? 0)].map(String),
  );
  const [heading = '', ...table] = columns(
    [['node', 'total', ...plugins.map((plugin) => plugin.replace('NodeResourcesB', 'B'))], ...rows],
    '  ',
  );
  return [
    ...wrap(whyItWon(ranked), width, '  '),
    '',
    paint('dim', heading),
    ...table.map((line, i) => (shown[i]?.name === chosen ? paint('green', line) : line)),
    ...(ranked.length > shown.length ? [paint('dim', `  and ${ranked.length - shown.length} more`)] : []),
  ];
}
