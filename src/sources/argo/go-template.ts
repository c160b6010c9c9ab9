import { type JsonObject, valueAt } from '../../kube/json.ts';
import { template } from '../helm/template.ts';
import { NotRendered, type Setting } from '../manifest.ts';
import { ProgramFailure } from '../programs.ts';

const ACTION = /\{\{\s*(.*?)\s*\}\}/g;
const FIELD = /^(?:\.\w+)+$/;

/** Helm has the same template language and nearly the same functions, so it does what is more than reading a field. */
const EVALUATOR = new Map([
  ['Chart.yaml', Buffer.from('apiVersion: v2\nname: evaluator\nversion: 0.0.0\n')],
  [
    'templates/result.yaml',
    Buffer.from(
      'apiVersion: v1\nkind: Result\nmetadata: { name: a }\ntext: {{ tpl .Values.text .Values.parameters | toJson }}',
    ),
  ],
]);

export async function goTemplate(text: string, parameters: JsonObject, setting: Setting): Promise<string> {
  const simple = text.replace(ACTION, (whole, action: string) => {
    const value = FIELD.test(action) ? valueAt(parameters, action.split('.').slice(1)) : undefined;
    return value === undefined || typeof value === 'object' ? whole : String(value);
  });
  if (!simple.includes('{{')) return simple;
  const chart = { name: 'evaluator', files: EVALUATOR, dependencies: [], subcharts: [] };
  const withFunctions = text.replace(/\|\s*normalize\b/g, '| lower | replace "_" "-" | replace "/" "-"');
  // Helm 3.13 and older want to know which template calls `tpl`.
  const values = [
    JSON.stringify({ text: withFunctions, parameters: { Template: { Name: 'a', BasePath: 'a' }, ...parameters } }),
  ];
  try {
    const [result] = await template({ chart, name: 'a', namespace: 'default', values, assignments: [] }, setting);
    return String(result?.value.text ?? '');
  } catch (error) {
    throw error instanceof ProgramFailure
      ? new NotRendered(`its template cannot be filled in: ${error.message}`)
      : error;
  }
}

/** The older kind of template, which knows only `{{name}}` and `{{path[0]}}`. What it does not know stays. */
export function plainTemplate(text: string, parameters: JsonObject): string {
  return text.replace(ACTION, (whole, name: string) => {
    const steps = name.replace(/^path\[(\d+)\]$/, 'path.segments.$1').split('.');
    const value = parameters[name] ?? valueAt(parameters, steps);
    return String((typeof value === 'object' ? valueAt(value, ['path']) : value) ?? whole);
  });
}
