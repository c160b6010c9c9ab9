import { isMap, isScalar, isSeq } from 'yaml';
import { type Path, valueAt } from '../kube/json.ts';
import { isPrivateAt } from '../kube/private-fields.ts';
import { DocumentReader } from '../manifests/reading/documents.ts';
import { PLAIN_TEXT } from '../manifests/reading/encoding.ts';
import { outline } from '../manifests/reading/outline.ts';
import { type Span, textOf } from '../manifests/reading/spans.ts';
import { identify } from '../manifests/validating/identify.ts';

/** `secret` is never shown. `unknown` is text whose meaning we do not know, such as a Helm value: shown only if it changes. */
export type Privacy = 'secret' | 'unknown';

const SOUNDS_SECRET = /pass(?:word|wd|phrase)|secret|token|credential|(?:api|access|private).?key|env$/i;
/** A switch, or a count. */
const HARMLESS_TEXT = /^(?:true|false|\d{1,3}%?)$/;
/** At the top of a kustomization or of a chart's values. */
const HARMLESS_FIELDS = [
  'resources',
  'apiVersion',
  'kind',
  'namespace',
  'namePrefix',
  'nameSuffix',
  'replicas',
  'components',
];
/** A setting that has been commented out. */
const OLD_SETTING = /^\s*#.*[:=]/;

function* scalarsIn(node: unknown, path: Path): Generator<{ path: Path; text: string; start: number; end: number }> {
  if (isSeq(node)) for (const [index, item] of node.items.entries()) yield* scalarsIn(item, [...path, index]);
  else if (isMap(node)) for (const { key, value } of node.items) yield* scalarsIn(value, [...path, String(key)]);
  else if (isScalar(node) && node.range && node.range[1] > node.range[0])
    // What has an anchor may be used anywhere, and so as an env value too.
    yield {
      path: node.anchor ? [...path, '&'] : path,
      text: String(node.value),
      start: node.range[0],
      end: node.range[1],
    };
}

function privacyOf(object: unknown, isKnown: boolean, path: Path, text: string): Privacy | undefined {
  if (isPrivateAt(path, text)) return 'secret';
  if (isKnown && path.at(-1) !== '&') return undefined;
  const isSecret = valueAt(object, ['kind']) === 'Secret' || path.some((step) => SOUNDS_SECRET.test(String(step)));
  if (isSecret) return 'secret';
  // The address of a remote base may hold a token.
  const isHarmless = HARMLESS_TEXT.test(text) || (HARMLESS_FIELDS.includes(String(path[0])) && !text.includes('://'));
  return isHarmless ? undefined : 'unknown';
}

/** Which of the lines `first` to `last` of a YAML or JSON text, counted from 1, must be kept out of reports. */
export function privateLines(text: string, first: number, last: number): Map<number, Privacy> {
  const lines = text.split('\n');
  const bytes = Buffer.from(text);
  const byteAfter = (line: number): number => Buffer.byteLength(lines.slice(0, line).join('\n'));
  const found = new Map<number, Privacy>();
  for (let line = first; line <= last; line++) if (OLD_SETTING.test(lines[line - 1] ?? '')) found.set(line, 'unknown');
  const file = { name: '', onDisk: false, encoding: PLAIN_TEXT, bytes };
  const outlines = new Map<Span, ReturnType<typeof outline>>();
  new DocumentReader(file, bytes, { start: byteAfter(first - 1), end: byteAfter(last) }).read(({ value, origin }) => {
    const written = textOf(bytes, origin.span);
    const tree = outlines.get(origin.span) ?? outline(written);
    outlines.set(origin.span, tree);
    const isKnown = identify(value).is === 'known' && valueAt(value, ['kind']) !== 'ConfigMap';
    let [at, line] = [0, origin.span.line];
    const lineAt = (offset: number): number => {
      for (; at < offset; at++) if (written[at] === '\n') line++;
      return line;
    };
    for (const scalar of scalarsIn(origin.path.length > 0 ? tree.getIn(origin.path, true) : tree.contents, [])) {
      const privacy = privacyOf(value, isKnown, scalar.path, scalar.text);
      const [from, to] = [lineAt(scalar.start), lineAt(scalar.end - 1)];
      for (let each = from; privacy && each <= to; each++) if (found.get(each) !== 'secret') found.set(each, privacy);
    }
  });
  return found;
}
