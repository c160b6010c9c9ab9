import { memoize } from '../../collections/lists.ts';
import { isJsonObject, type JsonObject } from '../../kube/json.ts';
import { groupOf } from '../../kube/kinds.ts';
import { templateOf } from '../../manifests/reading/template-lines.ts';
import { entriesIn } from '../files/documents.ts';
import type { Setting } from '../manifest.ts';
import { ProgramFailure, stage, stageText } from '../programs.ts';
import { type Chart, subchartNamed } from './chart.ts';
import { helm } from './program.ts';

/** `--set` and its kin, such as `{ flag: 'set', text: 'replicaCount=2' }`. They win over every values file. */
export interface Assignment {
  readonly flag: 'set' | 'set-string' | 'set-file';
  readonly text: string;
}

/** All that `helm template` is given. */
export interface Release {
  readonly chart: Chart;
  readonly name: string;
  readonly namespace: string;
  /** The texts of values files. The last wins. */
  readonly values: readonly string[];
  readonly assignments: readonly Assignment[];
}

export interface Rendered {
  readonly value: JsonObject;
  /** The subcharts that lead to its template, as values name them. */
  readonly scope: readonly string[];
  readonly chart: Chart | undefined;
  /** Within that chart: `templates/deployment.yaml`. */
  readonly template: string;
}

/** Helm would fetch the target of such a reference, from any file or address. */
const OUTSIDE_REFERENCE = /"(?:\$(?:ref|dynamicRef|recursiveRef)":"(?!#)|\$schema":"(?!https?:\/\/json-schema\.org\/))/;
const ASKS_FOR_VERSION = /(APIVersions\.Has\s+")([\w.]+\/v\d+(?:alpha|beta)\d+)"/g;

function staysInside(schema: Buffer): boolean {
  try {
    return !OUTSIDE_REFERENCE.test(JSON.stringify(JSON.parse(schema.toString())));
  } catch {
    return false;
  }
}

/** `helm template` claims every built-in API version that there ever was, and no flag takes one away. */
function withoutUnservedVersions(template: Buffer, { apiVersions }: Setting): Buffer {
  if (!template.includes('APIVersions.Has')) return template;
  const text = template.toString().replace(ASKS_FOR_VERSION, (asking, start: string, version: string) => {
    const isBuiltIn = /^\w+$|\.k8s\.io$/.test(groupOf(version));
    return isBuiltIn && !apiVersions.includes(version) ? `${start}unserved.${version}"` : asking;
  });
  return Buffer.from(text);
}

function filesOf({ files, subcharts }: Chart, setting: Setting): [string, Buffer][] {
  const own = [...files]
    .filter(([path, content]) => path !== 'values.schema.json' || staysInside(content))
    .map(([path, content]): [string, Buffer] => [
      path,
      path.startsWith('templates/') ? withoutUnservedVersions(content, setting) : content,
    ]);
  const inner = subcharts.flatMap((subchart, index) =>
    filesOf(subchart, setting).map(([path, content]): [string, Buffer] => [`charts/${index}/${path}`, content]),
  );
  return [...own, ...inner];
}

const stagerFor = memoize((setting: Setting) => memoize((chart: Chart) => stage(new Map(filesOf(chart, setting)))));

/** `web/charts/db/templates/a.yaml` is the template `templates/a.yaml` of the subchart `db`. */
function placeOf(source: string, root: Chart): Omit<Rendered, 'value'> {
  const [, subcharts = '', template = ''] = /^[^/]+\/((?:charts\/[^/]+\/)*)(.*)$/.exec(source) ?? [];
  const scope = subcharts.split('/').filter((_, index) => index % 2 === 1);
  const chart = scope.reduce<Chart | undefined>((parent, name) => parent && subchartNamed(parent, name), root);
  return { scope, chart, template };
}

/** Runs `helm template`, which contacts no cluster. Throws a `ProgramFailure` if Helm refuses the chart or its values. */
export async function template(release: Release, setting: Setting): Promise<Rendered[]> {
  const output = await helm(
    'template',
    '--skip-tests',
    `--namespace=${release.namespace}`,
    `--kube-version=${setting.kubeVersion}`,
    `--api-versions=${setting.apiVersions.join()}`,
    ...release.values.map((text) => `--values=${stageText(text)}`),
    ...release.assignments.map(({ flag, text }) => `--${flag}=${text}`),
    '--',
    release.name,
    stagerFor(setting)(release.chart),
  );
  const { entries, reader } = entriesIn(release.chart.name, output);
  if (reader.problems[0]) throw new ProgramFailure(reader.problems[0].message);
  return entries.flatMap(({ value, origin }) =>
    isJsonObject(value) ? { value, ...placeOf(templateOf(origin) ?? '', release.chart) } : [],
  );
}
