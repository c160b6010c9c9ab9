import { isCollection, isMap, isNode, isPair, isScalar, isSeq, type Pair, type YAMLMap, type YAMLSeq } from 'yaml';
import { pairNamed } from '../../reading/outline.ts';
import {
  blockLines,
  blockText,
  flowText,
  isFilledCollection,
  nestedLines,
  type Style,
  scalarText,
  spreadJson,
} from './render.ts';

export type Container = YAMLMap | YAMLSeq;

/** A member of a map or a list. */
export interface Slot {
  readonly container: Container;
  readonly index: number;
}

/** A new field goes before these, which are long, so that it is seen. */
const LONG_FIELDS = ['template', 'jobTemplate', 'initContainers', 'containers'];

function startOf(member: unknown): number {
  const node = isPair(member) ? member.key : member;
  return (isNode(node) && node.range?.[0]) || 0;
}

export function nodeIn({ container, index }: Slot): unknown {
  const member = container.items[index];
  return isPair(member) ? member.value : member;
}

/** Makes one change to a YAML or JSON text at the ranges of its outline. Each method returns the new text. */
export class Splicer {
  constructor(
    private readonly text: string,
    private readonly style: Style,
  ) {}

  replace(slot: Slot, value: unknown): string {
    const { container, index } = slot;
    const [member, node] = [container.items[index], nodeIn(slot)];
    const end = this.endOf(member);
    const start = isNode(node) ? Math.min(startOf(node), end) : end;
    const gap = start === end ? (isNode(node) ? ' ' : ': ') : '';
    if (container.flow) return this.splice(start, end, gap + this.inline(value, node, container, start));
    const staysInline = !isFilledCollection(value) || (isCollection(node) && node.flow && node.items.length > 0);
    if (!isPair(member)) return this.splice(start, end, gap + this.inline(value, node, undefined, start));
    const afterColon = this.text.indexOf(':', this.endOf(member.key)) + 1;
    const block = blockText(value, this.style);
    if (block)
      return this.splice(
        afterColon,
        this.lineEnd(end),
        ` ${block.header}${this.below(block.lines, this.columnOf(container))}`,
      );
    const isBelow = this.lineStart(start) > afterColon;
    if (staysInline) {
      const text = this.inline(value, node, undefined, start);
      return isBelow ? this.splice(afterColon, end, ` ${text}`) : this.splice(start, end, gap + text);
    }
    const comment = isBelow ? '' : this.text.slice(end, this.lineEnd(end));
    return this.splice(
      afterColon,
      this.lineEnd(end),
      comment + this.below(nestedLines(value, this.style), this.columnOf(container)),
    );
  }

  /** Adds a field to a map, or with no key an item to a list. The container holds something already. */
  add(container: Container, key: string | undefined, value: unknown): string {
    const { style } = this;
    const last = container.items[this.indexBeforeNew(container)];
    if (!container.flow) {
      const at = this.lineEnd(this.endOf(last));
      const followsFlow = key === undefined && isMap(last) && last.flow;
      const lines = followsFlow
        ? [`- ${flowText(value, style)}`]
        : blockLines(key === undefined ? [value] : { [key]: value }, style);
      return this.splice(at, at, this.below(lines, this.columnOf(container)));
    }
    const [start, end] = [startOf(last), this.endOf(last)];
    const separator = this.startsLine(start) ? style.lineEnd + this.marginAt(start) : style.gap;
    const label = key === undefined ? '' : `${scalarText(key, style)}:${style.gap}`;
    return this.splice(end, end, `,${separator}${label}${this.inline(value, undefined, container, start)}`);
  }

  rename({ container, index }: Slot, key: string): string {
    const member = container.items[index];
    return this.splice(startOf(member), this.endOf(isPair(member) ? member.key : member), scalarText(key, this.style));
  }

  /** The container holds something else too. */
  remove(slot: Slot): string {
    const { container, index } = slot;
    const start = this.memberStart(slot);
    const end = this.endOf(container.items[index]);
    if (!container.flow && this.startsLine(start)) {
      const lineStart = this.lineStart(start);
      const previousEnd = lineStart - (this.text[lineStart - 2] === '\r' && this.text[lineStart - 1] === '\n' ? 2 : 1);
      if (lineStart > 0) return this.splice(previousEnd, this.lineEnd(end), '');
    }
    if (index + 1 < container.items.length)
      return this.splice(start, this.memberStart({ container, index: index + 1 }), '');
    return this.splice(this.endOf(container.items[index - 1]), end, '');
  }

  private indexBeforeNew(container: Container): number {
    // What follows a merge key wins over it, so there a field must go last.
    const long =
      isMap(container) && !pairNamed(container, '<<') ? LONG_FIELDS.map((name) => pairNamed(container, name)) : [];
    const index = container.items.findIndex((member) => long.includes(member as Pair));
    return (index > 0 ? index : container.items.length) - 1;
  }

  private inline(value: unknown, old: unknown, flowParent: Container | undefined, at: number): string {
    const { style } = this;
    const spread = flowParent !== undefined && this.startsLine(startOf(flowParent.items.at(-1)));
    if (typeof value === 'object')
      return style.json && spread ? spreadJson(value, style, this.marginAt(at)) : flowText(value, style);
    const type = isScalar(old) ? old.type : undefined;
    return scalarText(value, style, type === 'QUOTE_DOUBLE' ? '"' : type === 'QUOTE_SINGLE' ? "'" : undefined);
  }

  /** Of a field its key, and of a block list's item its dash. */
  private memberStart({ container, index }: Slot): number {
    const token = container.srcToken;
    const dash =
      token?.type === 'block-seq' ? token.items[index]?.start.find(({ type }) => type === 'seq-item-ind') : undefined;
    return dash?.offset ?? startOf(container.items[index]);
  }

  private columnOf(container: Container): number {
    const start = this.memberStart({ container, index: 0 });
    return start - this.lineStart(start);
  }

  /** Just after the last character of content: the outline's ranges take in trailing comments and blank lines. */
  private endOf(node: unknown): number {
    if (isPair(node)) return this.endOf(node.value ?? node.key);
    if ((isMap(node) || isSeq(node)) && !node.flow) return this.endOf(node.items.at(-1));
    if (!isNode(node) || !node.range) return 0;
    const [start, end] = node.range;
    if (/^[|>]\d?\+/.test(this.text.slice(start, start + 3)))
      return this.text.slice(0, end).replace(/\r?\n$/, '').length;
    return this.text.slice(0, end).trimEnd().length;
  }

  private below(lines: readonly string[], column: number): string {
    return lines.map((line) => this.style.lineEnd + (line && ' '.repeat(column) + line)).join('');
  }

  private lineStart(at: number): number {
    const before = this.text.slice(0, at);
    return Math.max(before.lastIndexOf('\n'), before.lastIndexOf('\r')) + 1;
  }

  private lineEnd(at: number): number {
    return at + this.text.slice(at).search(/[\r\n]|$/);
  }

  private marginAt(at: number): string {
    return /^[ \t]*/.exec(this.text.slice(this.lineStart(at), at))?.[0] ?? '';
  }

  private startsLine(at: number): boolean {
    return this.lineStart(at) + this.marginAt(at).length === at;
  }

  private splice(start: number, end: number, inserted: string): string {
    return this.text.slice(0, start) + inserted + this.text.slice(end);
  }
}
