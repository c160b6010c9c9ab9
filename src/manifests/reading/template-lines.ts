import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Source } from '../../kube/errors.ts';
import type { Path } from '../../kube/json.ts';
import type { Origin } from './origin.ts';

const SOURCE_COMMENT = /^# Source: (\S[^\r\n]*)/m;
/** Helm puts the comment right after the `---`. */
const SEARCHED_BYTES = 600;
/** Where repositories keep their charts. A chart's folder is mostly named after it. */
const CHART_FOLDERS = ['', 'charts', 'chart', 'helm', 'deploy', 'deploy/charts', 'deploy/helm'];

/** The template that `helm template` names above an object: `web/templates/deployment.yaml`. */
export function templateOf({ file: { bytes }, span }: Origin): string | undefined {
  if (!bytes) return undefined;
  // An item of a List has the comment of its document.
  const start = Math.max(0, bytes.lastIndexOf('\n---', span.start + 1));
  const end = Math.min(start + SEARCHED_BYTES, span.end);
  return SOURCE_COMMENT.exec(bytes.toString('utf8', start, end))?.[1];
}

/**
 * The line of a template that writes a field, or else the nearest field around it. A template is no YAML, so this goes
 * by the keys alone: each is looked for below the one before it.
 */
export function lineInTemplate(template: string, kind: string, field: Path): number {
  const lines = template.split('\n');
  const keyOf = (line: string): string | undefined => /^[\s-]*"?([\w./-]+)"?:/.exec(line)?.[1];
  const kindLine = lines.findIndex((line) => keyOf(line) === 'kind' && line.startsWith('kind') && line.includes(kind));
  let at = kindLine >= 0 ? kindLine : lines.findIndex((line) => keyOf(line) === 'kind');
  for (const step of field) {
    const next = lines.findIndex((line, index) => index > at && keyOf(line) === step);
    if (next >= 0) at = next;
    else if (typeof step === 'string') break;
  }
  return Math.max(0, at) + 1;
}

function isChartNamed(folder: string, name: string): boolean {
  const file = join(folder, 'Chart.yaml');
  return existsSync(file) && /^name:\s*["']?([^\s"']+)/m.exec(readFileSync(file, 'utf8'))?.[1] === name;
}

/** For an object that was piped in from Helm: its template, and the line too if the chart is found near by. */
export function pipedSource(origin: Origin, kind: string, field: Path = []): Source | undefined {
  const template = templateOf(origin);
  const [name = '', ...steps] = template?.split('/') ?? [];
  if (!template || steps.includes('..') || name === '..') return undefined;
  const folder = CHART_FOLDERS.flatMap((parent) => [join(parent, name), join(parent)]).find((candidate) =>
    isChartNamed(candidate, name),
  );
  const file = folder && join(folder, ...steps);
  if (!file || !statSync(file, { throwIfNoEntry: false })?.isFile()) return { file: template, line: 1 };
  return { file, line: lineInTemplate(readFileSync(file, 'utf8'), kind, field) };
}
