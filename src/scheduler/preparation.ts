import type { Cycle, Filter, Obstacle, Plugin, Scorer } from './framework.ts';
import type { Profile } from './profiles.ts';

export interface NamedFilter {
  readonly plugin: string;
  readonly filter: Filter;
}

export interface WeightedScorer {
  readonly plugin: string;
  readonly scorer: Scorer;
  readonly weight: number;
}

/** The names of an attempt's cached columns. */
export interface ColumnKeys {
  nodes?: string;
  fits?: string;
  totals?: string;
}

function filterOf({ name: plugin, preFilter }: Plugin, cycle: Cycle): NamedFilter | Obstacle | undefined {
  const filter = preFilter?.(cycle);
  if (!filter) return undefined;
  return 'veto' in filter ? { plugin, ...filter.veto, detail: '', everywhere: true } : { plugin, filter };
}

function scorerOf({ plugin, weight }: Profile['scorers'][number], cycle: Cycle): WeightedScorer | undefined {
  const scorer = plugin.preScore?.(cycle);
  return scorer && { plugin: plugin.name, scorer, weight };
}

/** Runs a profile's preFilters and preScores, and keeps what rests on the spec alone for the pod's siblings. */
export class Preparation {
  /** Valid for pods without claims: a claim's filters have cache keys that change with the volumes. */
  readonly keys: ColumnKeys = {};
  private readonly filters: (NamedFilter | Obstacle | undefined)[] = [];
  private readonly scorers: (WeightedScorer | undefined)[] = [];

  constructor(
    private readonly first: Cycle,
    readonly profile: Profile,
  ) {}

  serves({ info, snapshot }: Cycle, profile: Profile): boolean {
    const { first } = this;
    return (
      info.spec === first.info.spec &&
      info.demand === first.info.demand &&
      info.claims.length === 0 &&
      snapshot === first.snapshot &&
      profile === this.profile
    );
  }

  prepareFilters(cycle: Cycle, filters: NamedFilter[], vetoes: Obstacle[]): void {
    const plugins = this.profile.filters;
    for (let i = 0; i < plugins.length; i++) {
      const plugin = plugins[i] as Plugin;
      if (i === this.filters.length || !plugin.bySpec?.preFilter) this.filters[i] = filterOf(plugin, cycle);
      const made = this.filters[i];
      if (!made) continue;
      if ('filter' in made) filters.push(made);
      else vetoes.push(made);
    }
  }

  prepareScorers(cycle: Cycle): WeightedScorer[] {
    const entries = this.profile.scorers;
    const scorers: WeightedScorer[] = [];
    for (let i = 0; i < entries.length; i++) {
      const entry = entries[i] as Profile['scorers'][number];
      if (i === this.scorers.length || !entry.plugin.bySpec?.preScore) this.scorers[i] = scorerOf(entry, cycle);
      const made = this.scorers[i];
      if (made) scorers.push(made);
    }
    return scorers;
  }
}
