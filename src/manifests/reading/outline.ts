import { FAILSAFE_SCHEMA, load, type State } from 'js-yaml';
import { type Document, isScalar, type Pair, parseDocument, type YAMLMap } from 'yaml';

const QUOTED = /^(\s*["'])(.*)["']\s*$/s;
const BRACKETED = /^(\s*[[{])(.*)[\]}]\s*$/s;

function treeOf(text: string): Document {
  return parseDocument(text, { schema: 'failsafe', uniqueKeys: false, prettyErrors: false, keepSourceTokens: true });
}

/** The same text, of the same length, with spaces inside the brackets and quotes that run over several lines. */
function withoutLongFlow(text: string): string {
  const opened: number[] = [];
  let result = text;
  const listener = (event: string, { position, kind }: State): void => {
    if (event === 'open') {
      opened.push(position);
      return;
    }
    const start = opened.pop() ?? 0;
    const [, lead = '', inside] = (kind === 'scalar' ? QUOTED : BRACKETED).exec(text.slice(start, position)) ?? [];
    if (start === 0 || !inside?.includes('\n')) return;
    const from = start + lead.length;
    result = result.slice(0, from) + ' '.repeat(inside.length) + result.slice(from + inside.length);
  };
  try {
    load(text, { schema: FAILSAFE_SCHEMA, json: true, listener });
  } catch {
    // What was blanked so far still helps.
  }
  return result;
}

/** The tree of a text, for its ranges alone: values come from `parseYaml`. */
export function outline(text: string): Document {
  const unix = text.replace(/\r(?!\n)/g, '\n');
  const tree = treeOf(unix);
  // kubectl takes continuation lines that are indented too little; this parser loses its way at them.
  return tree.errors.length > 0 ? treeOf(withoutLongFlow(unix)) : tree;
}

/** Of two equal keys, the last counts. */
export function pairNamed(map: YAMLMap, key: string | number): Pair | undefined {
  return map.items.findLast((pair) => isScalar(pair.key) && pair.key.value === key);
}
