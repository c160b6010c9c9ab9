import { type CheckOptions, type CheckResult, check, type Finding, type OfferedFix } from '../answers/check.ts';
import { appliedOver, checkChange, combinedCheck, type Named } from '../answers/environments.ts';
import { memoize } from '../collections/lists.ts';
import type { Inputs } from '../kube/inputs.ts';
import type { ChangedFile } from '../manifests/writing/changed-file.ts';
import { filesDiff, fixDiff, objectDiff, valuesDiff } from '../report/fix-diff.ts';
import type { Environment } from '../sources/environments.ts';
import type { Site } from '../sources/write-back.ts';
import { withSources } from './problems.ts';
import type { Project } from './project.ts';
import type { Subject } from './subjects.ts';

export interface Checked {
  readonly result: CheckResult;
  /** What a finding was found in. */
  inputsOf(finding: Finding): Inputs;
  /** The lines that a fix changes, each starting with a space, `+` or `-`. */
  diffOf(fix: OfferedFix): readonly string[];
}

/** The options for one environment. Of a baseline, the entries count that name it or none. */
export function optionsFor(subject: Subject, project: Project, options: CheckOptions): CheckOptions {
  const { name, scope } = subject;
  const baseline = options.baseline?.filter(
    ({ environment = name }) => environment === name || project.all.length === 1,
  );
  return { ...options, scope, baseline, isIgnored: project.ignoresIn(subject) };
}

/** An environment among the others, any of which can be drilled again once a fix has changed its files. */
export function siteOf(environment: Environment, project: Project, options: CheckOptions): Site {
  const drill = memoize((version: Environment): readonly Finding[] => {
    const subject = project.all.find(({ name }) => name === version.name) as Subject;
    const inputs = subject.rendered?.inputsOf(version) ?? subject.inputs;
    return check(inputs, { ...optionsFor(subject, project, options), fixes: 'none', warningTimelines: false }).findings;
  });
  const others = project.all.flatMap(({ name, rendered }) =>
    rendered && name !== environment.name ? rendered.environment : [],
  );
  return { environment, others, drill };
}

/** Checks each environment alone, and finds for each fix its place in the user's files. */
export async function checkProject(project: Project, options: CheckOptions): Promise<Checked> {
  const { subjects } = project;
  const parts: Named<CheckResult>[] = [];
  const changes = new Map<OfferedFix, ChangedFile[]>();
  const owners = new Map<OfferedFix, Subject>();
  for (const subject of subjects) {
    const { name, inputs, base, rendered } = subject;
    if (base === 'unchanged') continue;
    const progress = (text: string): void => options.progress?.(subjects.length > 1 ? `${name}: ${text}` : text);
    const own = { ...optionsFor(subject, project, options), progress };
    let result = withSources(inputs, () => (base ? checkChange(base, inputs, own) : check(inputs, own)));
    if (rendered) {
      const { withPlacedFixes } = await import('../sources/write-back.ts');
      result = await withPlacedFixes(result, siteOf(rendered.environment, project, options), changes);
    }
    for (const fix of result.findings.flatMap(({ fixes }) => fixes)) owners.set(fix, subject);
    parts.push({ name, result });
  }
  const unchanged = subjects.some(({ base }) => base)
    ? subjects.flatMap(({ name = 'the input', base }) => (base === 'unchanged' ? name : []))
    : undefined;
  return {
    result: combinedCheck(parts, unchanged),
    inputsOf({ environment }): Inputs {
      const { inputs, base } = subjects.find(({ name }) => name === environment) as Subject;
      return typeof base === 'object' ? appliedOver(base, inputs) : inputs;
    },
    diffOf(fix): readonly string[] {
      const { inputs, files, rendered } = owners.get(fix) as Subject;
      if (!rendered) return fixDiff(fix.edits, inputs, files);
      if (fix.values) return valuesDiff(fix.values, fix.files ?? []);
      const shown = filesDiff(changes.get(fix) ?? []);
      return shown?.length ? shown : objectDiff(fix.edits, inputs);
    },
  };
}
