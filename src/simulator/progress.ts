import { formatDuration } from '../kube/time.ts';
import type { Pod } from '../kube/types/index.ts';
import type { World } from './world.ts';

/** Takes a line that says how far a long run has come. */
export type Progress = (text: string) => void;

const CHANGES_BETWEEN_REPORTS = 1024;

/** The core has no timer, so the world's own changes drive the reports. */
export function reportProgress(world: World, progress: Progress | undefined, doing: string): void {
  if (!progress) return;
  let changes = 0;
  let placed = 0;
  world.observers.push({
    changed({ kind, before, after }): void {
      if (kind === 'Pod' && before && !(before as Pod).spec.nodeName && (after as Pod | undefined)?.spec.nodeName)
        placed++;
      if (++changes % CHANGES_BETWEEN_REPORTS !== 0) return;
      progress(
        `${doing}: ${world.view.count('Pod')} pods, ${placed} placed, ${formatDuration(world.now - world.start)} in`,
      );
    },
  });
}
