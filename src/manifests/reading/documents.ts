import { YAMLException } from 'js-yaml';
import type { Problem } from '../../kube/errors.ts';
import { isJsonObject, type JsonObject } from '../../kube/json.ts';
import { inMebibytes, LIMITS } from '../limits.ts';
import type { Origin, SourceFile } from './origin.ts';
import { BYTE, type DocumentSpan, type Span, textOf } from './spans.ts';
import { splitJson } from './split-json.ts';
import { splitYaml } from './split-yaml.ts';
import { jsonFault, lostSeparator, type SyntaxFault, TRUNCATED, templateFault, yamlFault } from './syntax-errors.ts';
import { type AliasBudget, parseYaml } from './yaml-dialect.ts';

/** What should be one object: a document, or an item of a List. */
export interface Entry {
  readonly value: unknown;
  readonly origin: Origin;
}

const AT_THE_TOP: Origin['path'] = [];

/** The items of a typed list, such as a PodList, leave their kind out. */
function asItemOf(list: unknown, item: unknown): unknown {
  if (!isJsonObject(list) || !isJsonObject(item) || item.kind || typeof list.kind !== 'string') return item;
  return list.kind === 'List' ? item : { ...item, apiVersion: list.apiVersion, kind: list.kind.replace(/List$/, '') };
}

function isEmpty(value: unknown): boolean {
  return (
    value === null || value === undefined || (isJsonObject(value) && !value.kind && Object.keys(value).length === 0)
  );
}

function isList(value: unknown): value is JsonObject {
  if (!isJsonObject(value) || typeof value.kind !== 'string' || !value.kind.endsWith('List')) return false;
  return Array.isArray(value.items) || value.items === null || (value.kind === 'List' && !('items' in value));
}

/** Calls `visit` with each object that a value holds, and its path: Lists and arrays are opened. */
export function openLists(
  value: unknown,
  path: Origin['path'],
  visit: (item: unknown, path: Origin['path']) => void,
): void {
  if (path.length > LIMITS.nesting) visit(value, path);
  else if (Array.isArray(value)) for (const [i, item] of value.entries()) openLists(item, [...path, i], visit);
  else if (isList(value)) {
    const items: unknown[] = Array.isArray(value.items) ? value.items : [];
    for (const [i, item] of items.entries()) openLists(asItemOf(value, item), [...path, 'items', i], visit);
  } else if (!isEmpty(value)) visit(value, path);
}

/** Parses a file one document, or one item of a List, at a time. */
export class DocumentReader {
  readonly problems: Problem[] = [];
  readonly warnings: Problem[] = [];
  /** Whether the file holds a List, even an empty one. */
  holdsList = false;
  private readonly budget: AliasBudget = { left: LIMITS.aliasedValues };
  private isJson = false;

  constructor(
    private readonly file: SourceFile,
    private readonly bytes: Buffer,
    /** What lies wholly outside it is passed over. */
    private readonly range: Pick<Span, 'start' | 'end'> = { start: 0, end: bytes.length },
  ) {}

  read(visit: (entry: Entry) => void, hasSeenEnough?: () => boolean): void {
    for (const document of this.split()) {
      const list = document.items?.length ? this.listAround(document) : undefined;
      for (const span of (list && document.items) ?? [document]) {
        if (this.problems.length >= LIMITS.problems || this.budget.left < 0 || hasSeenEnough?.()) return;
        if (span.end < this.range.start || span.start > this.range.end) continue;
        const parsed = this.parse(span);
        // An item of a YAML List comes with its dash, and so as an array of one.
        const value = Array.isArray(parsed) ? parsed.map((item) => asItemOf(list, item)) : asItemOf(list, parsed);
        this.holdsList ||= list !== undefined || isList(value);
        openLists(value, AT_THE_TOP, (item, path) => visit({ value: item, origin: { file: this.file, span, path } }));
      }
    }
  }

  private split(): Iterable<DocumentSpan> {
    const json = splitJson(this.bytes);
    this.isJson = json !== undefined;
    if (json !== 'truncated') return json ?? splitYaml(this.bytes);
    const whole = { start: 0, end: this.bytes.length, line: 1 };
    // A lost quote or bracket looks the same to the scanner, and the parser can say where it is.
    if (whole.end <= LIMITS.objectBytes && !endsTooSoon(textOf(this.bytes, whole))) return [whole];
    let line = 0;
    for (let at = 0; at < whole.end - 1; at++) if (this.bytes[at] === BYTE.lineFeed) line++;
    this.fail(whole, {
      line,
      message: 'the input is truncated: it ends in the middle of a JSON value',
      suggestion: TRUNCATED,
    });
    return [];
  }

  /** The List without its items; undefined if the document turns out to be something else. */
  private listAround({ start, end, items = [] }: DocumentSpan): object | undefined {
    const before = { start, end: items[0]?.start ?? end };
    const after = { start: items.at(-1)?.end ?? end, end };
    if (before.end - before.start + after.end - after.start > LIMITS.objectBytes) return undefined;
    try {
      const list = parseYaml(textOf(this.bytes, before) + textOf(this.bytes, after), this.budget);
      return Array.isArray(list) || isList(list) ? list : undefined;
    } catch {
      // Parsing the whole document finds the same fault, and its line.
      return undefined;
    }
  }

  private parse(span: Span): unknown {
    if (span.end - span.start > LIMITS.objectBytes) {
      const message = `this document is larger than ${inMebibytes(LIMITS.objectBytes)}, the limit for one object`;
      return this.fail(span, {
        line: 0,
        message,
        suggestion: 'If it is a List, is its end missing? kubectl writes "kind: List" last.',
      });
    }
    const text = textOf(this.bytes, span);
    if (!this.isJson) return this.parseAsYaml(span, text);
    try {
      return JSON.parse(text);
    } catch (error) {
      // kubectl also takes what is only YAML, such as a trailing comma.
      if (text.length <= LIMITS.outlinedBytes) return this.parseAsYaml(span, text, error as Error);
      return this.fail(span, jsonFault(text, error as Error));
    }
  }

  private parseAsYaml(span: Span, text: string, jsonError?: Error): unknown {
    try {
      const value = parseYaml(text, this.budget);
      const fault = templateFault(text, value);
      if (fault) return this.fail(span, fault);
      const oddity = lostSeparator(text);
      if (oddity) this.warnings.push(this.problemAt(span, oddity));
      return value;
    } catch (error) {
      if (!(error instanceof YAMLException)) throw error;
      return this.fail(span, jsonError ? jsonFault(text, jsonError, error) : yamlFault(text, error));
    }
  }

  private fail(span: Span, fault: SyntaxFault): undefined {
    this.problems.push(this.problemAt(span, fault));
  }

  private problemAt(span: Span, { line, message, suggestion }: SyntaxFault): Problem {
    return { message, suggestion, source: { file: this.file.name, line: span.line + line } };
  }
}

function endsTooSoon(json: string): boolean {
  const text = json.trimEnd();
  try {
    JSON.parse(text);
    return false;
  } catch (error) {
    const { message } = error as Error;
    const position = /at position (\d+)/.exec(message)?.[1];
    return position ? Number(position) >= text.length : message.includes('end of JSON') || !text.endsWith('}');
  }
}
