import { type Document, isAlias, isMap, isNode, isPair, isScalar, isSeq } from 'yaml';
import type { FieldChange } from '../../../kube/edits.ts';
import { type Path, valueAt, withValueAt } from '../../../kube/json.ts';
import { outline, pairNamed } from '../../reading/outline.ts';
import { parseYaml } from '../../reading/yaml-dialect.ts';
import type { Style } from './render.ts';
import { type Container, nodeIn, type Slot, Splicer } from './splicer.ts';

function isContainer(node: unknown): node is Container {
  return isMap(node) || isSeq(node);
}

function slotAt(container: Container, step: string | number): Slot | undefined {
  if (isSeq(container))
    return typeof step === 'number' && step < container.items.length ? { container, index: step } : undefined;
  const pair = pairNamed(container, step);
  return pair && { container, index: container.items.indexOf(pair) };
}

/** The slots along a path, as far as it is written out. */
function slotsAlong(tree: Document, path: Path): Slot[] {
  const slots: Slot[] = [];
  let node: unknown = tree.contents;
  for (const step of path) {
    const slot = isContainer(node) ? slotAt(node, step) : undefined;
    if (!slot) break;
    slots.push(slot);
    node = nodeIn(slot);
  }
  return slots;
}

function* everySlot(node: unknown, path: Path): Generator<{ slot: Slot; path: Path }> {
  if (!isContainer(node)) return;
  for (const [index, member] of node.items.entries()) {
    const slot = { container: node, index };
    const inner = [...path, isPair(member) && isScalar(member.key) ? String(member.key.value) : index];
    yield { slot, path: inner };
    yield* everySlot(nodeIn(slot), inner);
  }
}

function startsWith(path: Path, prefix: Path): boolean {
  return prefix.length <= path.length && prefix.every((step, index) => path[index] === step);
}

/** An alias that the change would reach, because its anchor lies around or within what changes. */
function aliasInTheWay(tree: Document, changed: Path): { slot: Slot; anchorPath: Path } | undefined {
  const all = [...everySlot(tree.contents, [])];
  const paths = new Map(all.map(({ slot, path }) => [nodeIn(slot), path]));
  for (const { slot } of all) {
    const node = nodeIn(slot);
    const anchorPath = isAlias(node) ? paths.get(node.resolve(tree)) : undefined;
    if (anchorPath && (startsWith(changed, anchorPath) || startsWith(anchorPath, changed))) return { slot, anchorPath };
  }
  return undefined;
}

/** The text with one change made, and the same meaning everywhere else. */
function withChange(text: string, { path, value }: FieldChange, style: Style): string {
  const [tree, root, splicer] = [outline(text), parseYaml(text), new Splicer(text, style)];
  const alias = aliasInTheWay(tree, path);
  if (alias)
    return withChange(splicer.replace(alias.slot, valueAt(root, alias.anchorPath) ?? null), { path, value }, style);
  const slots = slotsAlong(tree, path);
  const changedFrom = (depth: number): unknown =>
    withValueAt(valueAt(root, path.slice(0, depth)), path.slice(depth), value);
  const slot = slots.at(-1);
  if (slot && slots.length === path.length) {
    if (value !== undefined) return splicer.replace(slot, value);
    // A merge key would bring the field back, and null is as good as none.
    if (isMap(slot.container) && pairNamed(slot.container, '<<')) return splicer.replace(slot, null);
    const owner = slots.at(-2);
    return slot.container.items.length > 1 || !owner
      ? splicer.remove(slot)
      : splicer.replace(owner, changedFrom(path.length - 1));
  }
  const last = slot ? nodeIn(slot) : tree.contents;
  if (isContainer(last) && last.items.length > 0)
    return splicer.add(
      last,
      isMap(last) ? String(path[slots.length]) : undefined,
      changedFrom(slots.length + 1) ?? null,
    );
  // An alias, a null, `{}` or `[]` gives way to the whole new value.
  return slot && (isNode(last) || last === null) ? splicer.replace(slot, changedFrom(slots.length)) : text;
}

/** Gives the new field the line of a scalar one that its map loses, so that the place and the comment stay. */
function withLineTakenOver(
  text: string,
  { path, value }: FieldChange,
  leaving: FieldChange | undefined,
  style: Style,
): string | undefined {
  const key = path.at(-1);
  if (!leaving || typeof key !== 'string' || typeof value === 'object') return undefined;
  const tree = outline(text);
  const slot = slotsAlong(tree, leaving.path)[path.length - 1];
  if (!slot || !isScalar(nodeIn(slot)) || !isMap(slot.container) || aliasInTheWay(tree, leaving.path)) return undefined;
  return pairNamed(slot.container, key) || pairNamed(slot.container, '<<')
    ? undefined
    : new Splicer(text, style).rename(slot, key);
}

export function withChanges(text: string, [change, ...rest]: readonly FieldChange[], style: Style): string {
  if (!change) return text;
  const parent = change.path.slice(0, -1);
  const isLeaving = ({ path, value }: FieldChange): boolean =>
    value === undefined && path.length === change.path.length && startsWith(path, parent);
  const leaving = change.value === undefined ? undefined : rest.find(isLeaving);
  const renamed = withLineTakenOver(text, change, leaving, style);
  const later = renamed === undefined ? rest : rest.filter((other) => other !== leaving);
  return withChanges(withChange(renamed ?? text, change, style), later, style);
}
