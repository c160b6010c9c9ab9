import { MultiTable } from '../collections/multi-table.ts';
import { Pages } from '../collections/pages.ts';
import { Table } from '../collections/table.ts';
import type { Key } from '../kube/objects.ts';
import type { KubeObject } from '../kube/types/index.ts';
import { type Index, type IndexName, isFiledAlike } from './indexes.ts';

const NONE: readonly never[] = [];

/** The objects of one kind. Each keeps one row for life, and indexes hold rows, so reading one hashes no key. */
export class Indexer {
  /** Every object, kept until the next write. */
  private listed: readonly KubeObject[] | undefined;

  constructor(
    private readonly definitions: readonly Index[],
    private readonly rows = new Table<number>(),
    private readonly objects = new Pages<KubeObject>(),
    /** In the order of `definitions`. */
    private readonly indexes = definitions.map(() => new MultiTable<number>()),
  ) {}

  get size(): number {
    return this.rows.size;
  }

  fork(): Indexer {
    const indexes = this.indexes.map((index) => index.fork());
    return new Indexer(this.definitions, this.rows.fork(), this.objects.fork(), indexes);
  }

  get(key: Key): KubeObject | undefined {
    const row = this.rows.get(key);
    return row === undefined ? undefined : this.objects.get(row);
  }

  all(): readonly KubeObject[] {
    this.listed ??= this.at(this.rows.values());
    return this.listed;
  }

  lookup(index: IndexName, value: string): KubeObject[] {
    return this.at(this.index(index)?.members(value) ?? NONE);
  }

  count(index: IndexName, value: string): number {
    return this.index(index)?.count(value) ?? 0;
  }

  /** Returns the object that was there. */
  put(key: Key, after: KubeObject): KubeObject | undefined {
    this.listed = undefined;
    const row = this.rows.get(key);
    if (row === undefined) {
      const added = this.objects.add(after);
      this.rows.set(key, added);
      this.refile(added, undefined, after);
      return undefined;
    }
    const before = this.objects.get(row);
    this.objects.set(row, after);
    if (!isFiledAlike(before, after)) this.refile(row, before, after);
    return before;
  }

  /** Returns the object that was there. */
  remove(key: Key): KubeObject | undefined {
    const row = this.rows.get(key);
    if (row === undefined) return undefined;
    const before = this.objects.get(row);
    this.listed = undefined;
    this.rows.delete(key);
    this.objects.delete(row);
    this.refile(row, before, undefined);
    return before;
  }

  private at(rows: readonly number[]): KubeObject[] {
    const found: KubeObject[] = [];
    for (let i = 0; i < rows.length; i++) found.push(this.objects.get(rows[i] as number));
    return found;
  }

  private index(name: IndexName): MultiTable<number> | undefined {
    const { definitions } = this;
    for (let i = 0; i < definitions.length; i++) if (definitions[i]?.name === name) return this.indexes[i];
    return undefined;
  }

  private refile(row: number, before: KubeObject | undefined, after: KubeObject | undefined): void {
    for (let position = 0; position < this.definitions.length; position++) {
      const { basis, values } = this.definitions[position] as Index;
      if (before && after && basis(before) === basis(after)) continue;
      const index = this.indexes[position] as MultiTable<number>;
      const old = before ? values(before) : NONE;
      const wanted = after ? values(after) : NONE;
      for (let i = 0; i < old.length; i++) if (!wanted.includes(old[i] as string)) index.remove(old[i] as string, row);
      for (let i = 0; i < wanted.length; i++) index.add(wanted[i] as string, row);
    }
  }
}
