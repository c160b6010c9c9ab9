import { dump } from 'js-yaml';
import type { CheckResult, Finding } from '../../answers/check.ts';
import { builtInSentence } from '../basis.ts';
import { placeOf, tallyOf } from '../check.ts';
import { folded } from '../environments.ts';
import { htmlDocument } from '../html/document.ts';
import { notJudgedSentences, otherGaps } from '../not-judged.ts';
import { notModelledSentences } from '../not-modelled.ts';
import { type Replay, replaysOf } from './replays.ts';
import { bestDiff, type CiReport, eventLines, fixSentences } from './report.ts';
import { byWorkload, type Drilled, newFirst } from './workloads.ts';

const MOST_ROWS = 500;

export interface PageFinding
  extends Pick<Finding, 'rule' | 'drill' | 'severity' | 'status' | 'headline' | 'explanation'> {
  readonly place: string;
  readonly events: readonly string[];
  readonly fixes: readonly string[];
  readonly diff: readonly string[];
  /** As YAML. */
  readonly scenario: string;
  readonly replay?: Replay;
}

export interface Row extends Omit<Drilled, 'findings'> {
  readonly findings: readonly PageFinding[];
}

export interface CheckPageData {
  readonly tally: string;
  readonly tone: 'failed' | 'unjudged' | 'passed';
  /** What was checked, and when a cluster was read. */
  readonly input: string;
  readonly setting: string;
  readonly drills: CheckResult['checked']['drills'];
  readonly rows: readonly Row[];
  readonly leftOut: { readonly findings: number; readonly rows: number };
  readonly notJudged: readonly string[];
  readonly notModelled: readonly string[];
}

function pageFinding(finding: Finding, report: CiReport): PageFinding {
  const { rule, drill, severity, status, headline, explanation, scenario } = finding;
  return {
    rule,
    severity,
    status,
    headline,
    explanation,
    drill,
    place: placeOf({ ...finding, environment: undefined }),
    events: eventLines(finding),
    fixes: fixSentences(finding),
    diff: bestDiff(finding, report),
    scenario: dump(scenario, { noRefs: true, skipInvalid: true, flowLevel: 3 }),
  };
}

export function render(report: CiReport): string {
  const { findings, checked, notJudged, notModelled } = report.result;
  const drilled = byWorkload(report.result);
  const kept = drilled.slice(0, MOST_ROWS);
  const onPage = new Set(kept.flatMap((row) => row.findings));
  const shown = newFirst(findings).filter((finding) => onPage.has(finding));
  const replays = replaysOf(shown, report);
  const rows = kept.map((row) => ({
    ...row,
    findings: row.findings.map((finding) => ({
      ...pageFinding(finding, report),
      replay: replays.get(finding),
    })),
  }));
  const data: CheckPageData = {
    tally: tallyOf(folded(report.result)),
    tone: findings.some(report.isFailing) ? 'failed' : notJudged.length > 0 ? 'unjudged' : 'passed',
    input: `${report.inputName}${checked.takenAt ? `, as the cluster was at ${checked.takenAt}` : ''}`,
    setting: builtInSentence(report.result) ?? '',
    // Most drills concern only some kinds of input, and their empty columns would push the rest off the screen.
    drills: checked.drills.filter(({ name }) =>
      rows.some((row) => row.verdicts[name] ?? row.reasons[name] ?? row.findings.some(({ drill }) => drill === name)),
    ),
    rows,
    leftOut: { findings: findings.length - shown.length, rows: drilled.length - kept.length },
    notJudged: notJudgedSentences(notJudged),
    notModelled: notModelledSentences(otherGaps(notModelled)),
  };
  return htmlDocument('Stowage check', PAGE_SCRIPTS.check, data);
}
