import { sumOf } from '../collections/lists.ts';
import { listed } from '../collections/words.ts';
import type { Attempt } from './attempt.ts';
import { type Decision, decide, GATED, isGated } from './decide.ts';
import type { Obstacle } from './framework.ts';

export interface NodeVerdict {
  readonly name: string;
  readonly feasible: boolean;
  /** 0 for a node that is not feasible. */
  readonly total: number;
  /** Normalised and weighted, by plugin name. A plugin that skips the pod is left out. */
  readonly scores: Readonly<Record<string, number>>;
  /** Of every filter that fails, kube-scheduler's first one first. */
  readonly obstacles: readonly Obstacle[];
}

export interface Verdict {
  readonly nodes: readonly NodeVerdict[];
  readonly decision: Decision;
}

function gateObstacles(attempt: Attempt): Obstacle[] {
  if (!isGated(attempt)) return [];
  const gates = listed((attempt.cycle.pod.spec.schedulingGates ?? []).map(({ name }) => name));
  const cause = `the pod is held by the scheduling gate ${gates}`;
  return [{ plugin: 'SchedulingGates', reason: GATED, cause, detail: '', everywhere: true }];
}

function obstaclesOn(attempt: Attempt, slot: number): Obstacle[] {
  const obstacles: Obstacle[] = [];
  for (const overlay of attempt.overlaysOf(slot)) {
    for (const { plugin, filter } of attempt.filters) {
      if (obstacles.some((known) => known.plugin === plugin) || !filter.filter(slot, overlay)) continue;
      obstacles.push(...filter.explain(slot, overlay).map((finding) => ({ plugin, ...finding })));
    }
  }
  const exclusion = attempt.exclusion(slot);
  const own = obstacles.find(({ plugin }) => plugin === exclusion?.plugin);
  if (!exclusion || !own) return obstacles;
  return [
    { ...own, reason: exclusion.status.reasons[0] ?? own.reason, isUnnamed: true },
    ...obstacles.filter((other) => other !== own),
  ];
}

/** Asks every filter about every node, one at a time, and uses none of the cached totals that `decide` does. */
export function verdictOf(attempt: Attempt): Verdict {
  const { snapshot } = attempt.cycle;
  const everywhere = [...gateObstacles(attempt), ...attempt.vetoes];
  const rows = snapshot.infos.flatMap((info, slot) =>
    info ? { slot, name: info.node.metadata.name, obstacles: [...everywhere, ...obstaclesOn(attempt, slot)] } : [],
  );
  const feasible = snapshot.list.assign(rows.flatMap(({ slot, obstacles }) => (obstacles.length === 0 ? slot : [])));
  const columns = attempt.scorers.map(({ plugin, scorer, weight }) => {
    const scores = new Int32Array(snapshot.capacity);
    scorer.add(feasible, scores, weight);
    return { plugin, scores };
  });
  const nodes = rows.map(({ slot, name, obstacles }): NodeVerdict => {
    if (obstacles.length > 0) return { name, feasible: false, total: 0, scores: {}, obstacles };
    const scores = Object.fromEntries(columns.map((column) => [column.plugin, column.scores[slot] ?? 0]));
    return { name, feasible: true, total: sumOf(Object.values(scores), (score) => score), scores, obstacles };
  });
  return { nodes, decision: decide(attempt) };
}
