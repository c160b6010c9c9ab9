import { createHash } from 'node:crypto';
import { isAbsolute, relative, resolve, sep } from 'node:path';
import { pathToFileURL } from 'node:url';
import { version } from '../../../package.json';
import { type Finding, findingKey } from '../../answers/check.ts';
import { capitalised } from '../../collections/words.ts';
import { ALL_RULES, RULES, type Rule } from '../../drills/rules.ts';
import { folded } from '../environments.ts';
import { toJson } from '../json.ts';
import { notJudgedSentences } from '../not-judged.ts';
import { notModelledSentences } from '../not-modelled.ts';
import { printable } from '../terminal.ts';
import { type CiReport, fixSentences } from './report.ts';

const SCHEMA = 'https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json';
const BASELINE_STATES = { new: 'new', existing: 'unchanged' } as const;

/** In SARIF's messages, braces mark an argument, and `[text](target)` is a link. */
function message(text: string): { text: string } {
  const literal = printable(text).replace(/[{}]/g, '$&$&');
  return { text: literal.includes('](') ? literal.replace(/[\\[\]]/g, '\\$&') : literal };
}

function ruleOf(id: Rule): object {
  const text = `${RULES[id].meaning}.`;
  return {
    id,
    name: id.split('-').map(capitalised).join(''),
    shortDescription: { text: RULES[id].meaning },
    fullDescription: { text },
    help: { text: `${text} To accept it for one workload, annotate that with stowage.dev/ignore: ${id}.` },
    properties: { tags: ['kubernetes', 'reliability'] },
  };
}

/** Relative to the working folder, where code scanning takes the repository's root to be. */
function artifactAt(file: string): object {
  const path = relative('.', file);
  const segments = path.split(sep);
  if (segments[0] === '..' || isAbsolute(path)) return { uri: pathToFileURL(resolve(file)).href };
  return { uri: segments.map(encodeURIComponent).join('/'), uriBaseId: '%SRCROOT%' };
}

/** Code scanning refuses a whole log if one result has no physical location, so what has no file gets a stand-in. */
function physicalLocation({ source }: Finding): object {
  if (!source) return { artifactLocation: { uri: 'cluster' }, region: { startLine: 1 } };
  const { file, line } = source;
  return { artifactLocation: file === '<stdin>' ? { uri: 'stdin' } : artifactAt(file), region: { startLine: line } };
}

function resultOf(finding: Finding): object {
  const { rule, severity, status, namespace, workload, summary, runs, environment } = finding;
  const key = [findingKey(finding), environment].filter(Boolean).join(' ');
  return {
    ruleId: rule,
    ruleIndex: ALL_RULES.indexOf(rule),
    level: severity,
    message: message(
      [environment ? `In ${environment}: ${summary}` : summary, ...fixSentences(finding).slice(0, 1)].join(' '),
    ),
    locations: [
      {
        physicalLocation: physicalLocation(finding),
        logicalLocations: [{ name: workload, fullyQualifiedName: `${namespace}/${workload}`, kind: 'resource' }],
      },
    ],
    // Of what a baseline holds too: it stays the same when lines move or files are renamed.
    partialFingerprints: { 'stowageFinding/v1': createHash('sha256').update(key).digest('hex') },
    baselineState: status && BASELINE_STATES[status],
    properties: { environment, namespace, workload, runs },
  };
}

export function render({ result }: CiReport): string {
  const toolExecutionNotifications = [
    ...notJudgedSentences(result.notJudged).map((sentence) => ({
      level: 'warning',
      message: message(`Not judged: ${sentence}`),
    })),
    ...notModelledSentences(result.notModelled).map((sentence) => ({
      level: 'note',
      message: message(`Not modelled: ${sentence}`),
    })),
  ];
  const run = {
    tool: { driver: { name: 'stowage', version, semanticVersion: version, rules: ALL_RULES.map(ruleOf) } },
    invocations: [{ executionSuccessful: !result.checked.judgedNothing, toolExecutionNotifications }],
    results: folded(result).findings.map(resultOf),
    properties: { builtInNodes: result.builtInNodes },
  };
  return toJson({ $schema: SCHEMA, version: '2.1.0', runs: [run] });
}
