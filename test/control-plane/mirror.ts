import { setTimeout as sleep } from 'node:timers/promises';
import { type Api, ApiError, pathFor } from './api.ts';

/** The objects of one kind, by uid, as a watch last saw them. */
export function mirror(api: Api, kind: string, signal: AbortSignal, onChange?: (object: any, gone: boolean) => void) {
  const objects = new Map<string, any>();
  const stop = api.watch(pathFor(kind), (type, object) => {
    if (signal.aborted) return;
    if (type === 'DELETED') objects.delete(object.metadata.uid);
    else objects.set(object.metadata.uid, object);
    onChange?.(object, type === 'DELETED');
  });
  signal.addEventListener('abort', stop);
  return objects;
}

const GONE_OR_REPLACED = /^(404|409)|metadata\.uid/;

/** Sends a write until the API server answers, so that a restart loses nothing. An object that is gone needs no write. */
export async function persist(write: () => Promise<unknown>, signal: AbortSignal) {
  for (;;) {
    signal.throwIfAborted();
    try {
      return await write();
    } catch (error) {
      if (error instanceof ApiError && GONE_OR_REPLACED.test(error.message)) return undefined;
      if (error instanceof ApiError && [400, 422].includes(error.code)) throw error;
      await sleep(500, undefined, { signal });
    }
  }
}

/** Lets work run in the background. Being stopped is no failure; anything else is an unhandled rejection. */
export function detach(work: Promise<unknown>) {
  work.catch((error) => {
    if (error.name !== 'AbortError') throw error;
  });
}

export function timestamp() {
  return new Date().toISOString().replace(/\.\d+/, '');
}
