import { readFile } from 'node:fs/promises';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { type FindingId, findingKey } from '../answers/check.ts';
import { compareText } from '../collections/lists.ts';
import { InputError } from '../kube/errors.ts';
import { isJsonObject } from '../kube/json.ts';

const VERSION = 1;

function isFindingId(value: unknown): value is FindingId {
  return isJsonObject(value) && ['rule', 'namespace', 'workload'].every((field) => typeof value[field] === 'string');
}

/** One finding a line, sorted, so that a change to it reads well in a diff. */
export function baselineText(findings: readonly FindingId[]): string {
  const sorted = findings.toSorted((a, b) =>
    compareText(`${findingKey(a)} ${a.environment}`, `${findingKey(b)} ${b.environment}`),
  );
  const lines = sorted.map(
    ({ rule, namespace, workload, environment }) =>
      `\n    ${JSON.stringify({ rule, namespace, workload, environment })}`,
  );
  return `{\n  "version": ${VERSION},\n  "findings": [${lines.join(',')}\n  ]\n}\n`;
}

/** Reads what `baselineText` wrote. The output of `check -o json` has the same fields, and works too. */
export async function readBaseline(file: string): Promise<FindingId[]> {
  const refuse = (cause: string, line = 1): InputError =>
    new InputError({
      message: `the baseline ${cause}`,
      source: { file, line },
      suggestion: 'Make one with --write-baseline.',
    });
  const bytes = await readFile(file).catch((error: NodeJS.ErrnoException) => {
    throw refuse(error.code === 'ENOENT' ? 'does not exist' : `cannot be read: ${error.code}`);
  });
  const text = legacyHookDecode(bytes);
  let baseline: unknown;
  try {
    baseline = JSON.parse(text);
  } catch (error) {
    const position = Number(/position (\d+)/.exec(String(error))?.[1] ?? 0);
    throw refuse('is not valid JSON', text.slice(0, position).split('\n').length);
  }
  if (!isJsonObject(baseline) || !Array.isArray(baseline.findings) || !baseline.findings.every(isFindingId)) {
    throw refuse('must list findings, each with a rule, a namespace and a workload');
  }
  if (baseline.version !== VERSION)
    throw refuse(`has version ${JSON.stringify(baseline.version)}, and this Stowage reads version ${VERSION}`);
  return baseline.findings;
}
