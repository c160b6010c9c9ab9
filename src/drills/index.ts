import { constraintsDrill } from './constraints.ts';
import { deployDrill } from './deploy.ts';
import { drainDrill } from './drain.ts';
import type { Drill } from './drill.ts';
import { leakDrill } from './leak.ts';
import { nodeLossDrill } from './node-loss.ts';
import { rolloutDrill } from './rollout.ts';
import { upgradeDrill } from './upgrade.ts';
import { zoneLossDrill } from './zone-loss.ts';

export const DRILLS: readonly Drill[] = [
  deployDrill,
  rolloutDrill,
  drainDrill,
  upgradeDrill,
  nodeLossDrill,
  zoneLossDrill,
  leakDrill,
  constraintsDrill,
];
