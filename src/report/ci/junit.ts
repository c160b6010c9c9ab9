import { countOf, unique } from '../../collections/lists.ts';
import { notModelledSentences } from '../not-modelled.ts';
import { printable } from '../terminal.ts';
import { type CiReport, plainText } from './report.ts';
import { byWorkload, type Drilled } from './workloads.ts';

type Attributes = Readonly<Record<string, string | number | undefined>>;

interface Case {
  readonly attributes: Attributes;
  readonly failure?: Attributes;
  /** Why it was not judged. */
  readonly skipped?: string;
  readonly text?: string;
}

interface Suite {
  readonly name: string;
  readonly cases: readonly Case[];
}

const ENTITIES: Readonly<Record<string, string>> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };
/** What XML cannot hold even as a reference, beyond the control characters. */
const NO_XML = /[\p{Cs}\ufffe\uffff]/gu;

function escaped(text: string): string {
  return text.replace(NO_XML, '\ufffd').replace(/[&<>"]/g, (character) => ENTITIES[character] ?? character);
}

/** `content` is XML already. */
function element(name: string, attributes: Attributes, content?: string): string {
  const pairs = Object.entries(attributes).map(([key, value]) =>
    value === undefined ? '' : ` ${key}="${escaped(printable(String(value)))}"`,
  );
  return `<${name}${pairs.join('')}${content === undefined ? '/>' : `>${content}</${name}>`}`;
}

function nested(children: readonly string[], indent: string): string {
  return `${children.map((child) => `\n${indent}  ${child}`).join('')}\n${indent}`;
}

function caseXml({ attributes, failure, skipped, text }: Case): string {
  const children = [
    ...(skipped === undefined ? [] : [element('skipped', { message: skipped })]),
    ...(text === undefined ? [] : [element(failure ? 'failure' : 'system-out', failure ?? {}, escaped(text))]),
  ];
  return element('testcase', attributes, children.length > 0 ? nested(children, '    ') : undefined);
}

function totals(name: string, cases: readonly Case[]): Attributes {
  const failures = countOf(cases, ({ failure }) => failure !== undefined);
  return {
    name,
    tests: cases.length,
    failures,
    errors: 0,
    skipped: countOf(cases, ({ skipped }) => skipped !== undefined),
  };
}

/** A case for every rule of the drills that concern the workload, so that a test keeps its name when it starts or stops failing. */
function workloadSuite(
  { environment, namespace, workload, findings, verdicts, reasons }: Drilled,
  report: CiReport,
): Suite {
  const classname = `${environment ? `${environment}: ` : ''}${namespace}/${workload}`;
  const drills = report.result.checked.drills.filter(({ name }) => verdicts[name] ?? reasons[name]);
  const cases = unique([...drills.flatMap(({ rules }) => rules), ...findings.map(({ rule }) => rule)]).map(
    (name): Case => {
      const finding = findings.find(({ rule }) => rule === name);
      const attributes = { classname, name, file: finding?.source?.file, line: finding?.source?.line };
      const text = finding && plainText(finding, report);
      if (finding && report.isFailing(finding))
        return { attributes, failure: { type: name, message: finding.headline }, text };
      const [reason] = drills.flatMap((drill) => (drill.rules.includes(name) && reasons[drill.name]) || []);
      const message = reason && `not judged: ${reason}`;
      return message && report.failsOnNotJudged
        ? { attributes, failure: { type: 'not-judged', message }, text: text ?? printable(message) }
        : { attributes, skipped: message, text };
    },
  );
  return { name: classname, cases };
}

function notModelledSuite({ result, failsOnNotModelled }: CiReport): Suite {
  const name = 'not-modelled';
  const sentences = notModelledSentences(result.notModelled).map(printable);
  const failure = { type: name, message: 'the input holds what Stowage does not model' };
  const outcome = { failure: failsOnNotModelled ? failure : undefined, text: sentences.join('\n') };
  return { name: 'input', cases: [{ attributes: { classname: 'input', name }, ...(sentences.length > 0 && outcome) }] };
}

export function render(report: CiReport): string {
  const suites = [
    ...byWorkload(report.result).map((drilled) => workloadSuite(drilled, report)),
    notModelledSuite(report),
  ];
  const children = suites.map(({ name, cases }) =>
    element('testsuite', totals(name, cases), nested(cases.map(caseXml), '  ')),
  );
  const everyCase = suites.flatMap(({ cases }) => cases);
  const root = element('testsuites', totals('stowage', everyCase), nested(children, ''));
  return `<?xml version="1.0" encoding="UTF-8"?>\n${root}\n`;
}
