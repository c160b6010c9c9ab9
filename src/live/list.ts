import { UnansweredError } from '../kube/errors.ts';
import type { JsonObject } from '../kube/json.ts';
import type { Connection, Response } from './connection.ts';

const PAGE_SIZE = 500;
const MOST_PAGED_ATTEMPTS = 3;

export interface ListOptions<T> {
  readonly fieldSelector?: string;
  readonly signal?: AbortSignal;
  /** Runs as each page arrives, so that what it leaves out is never all in memory at once. */
  take(items: readonly JsonObject[]): readonly T[];
}

export type Listing<T> = { readonly items: T[] } | { readonly refusal: Response };

/** Reads a collection page by page. When a page token expires it starts again, in the end without pages. */
export async function listAll<T>(connection: Connection, path: string, options: ListOptions<T>): Promise<Listing<T>> {
  const { fieldSelector, signal, take } = options;
  let pages: (readonly T[])[] = [];
  let token = '';
  let attempt = 1;
  for (;;) {
    const query = new URLSearchParams({
      ...(attempt <= MOST_PAGED_ATTEMPTS && { limit: String(PAGE_SIZE) }),
      ...(fieldSelector && { fieldSelector }),
      ...(token && { continue: token }),
    });
    const response = await connection.request('GET', `${path}?${query}`, { signal });
    if (response.status === 410 && token) {
      [pages, token] = [[], ''];
      attempt++;
      continue;
    }
    if (response.status !== 200) return { refusal: response };
    const { items, metadata } = response.body as { items?: JsonObject[] | null; metadata?: { continue?: string } };
    if (items !== null && !Array.isArray(items)) {
      throw new UnansweredError(`${connection.server} did not answer ${path} with a list`);
    }
    pages.push(take(items ?? []));
    token = metadata?.continue ?? '';
    if (!token) return { items: pages.flat() };
  }
}
