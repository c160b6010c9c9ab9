import { type Reply, refusal, type Write, type Writes } from '../control/writes.ts';
import { kindOf } from '../kube/kinds.ts';
import { identityOf, isDeleting } from '../kube/objects.ts';
import { SECOND } from '../kube/time.ts';
import type { KubeObject } from '../kube/types/index.ts';
import type { Connection, Response } from '../live/connection.ts';
import type { Cache } from './cache.ts';
import { eventRequest, RecentEvents } from './events.ts';
import { NAME } from './names.ts';
import { type ObjectWrite, type Request, requestFor } from './requests.ts';
import { slim } from './slim.ts';

const WRITE_TIMEOUT = 15 * SECOND;

export type Perform = (write: Write) => Promise<Reply>;

/** Runs a reconciler's step to its end. */
export async function drive<Result>(steps: Writes<Result>, perform: Perform): Promise<Result> {
  let step = steps.next();
  while (!step.done) step = steps.next(await perform(step.value));
  return step.value;
}

/** Makes writes. It answers only once the cache holds the write, so whoever reads the cache next sees it. */
export class Writer {
  private readonly recent = new RecentEvents();

  constructor(
    private readonly connection: Connection,
    private readonly cache: Cache,
    private readonly onWrite: (write: Write, reply: Reply) => void,
  ) {}

  async perform(write: Write, timeout = WRITE_TIMEOUT): Promise<Reply> {
    const now = Date.now();
    if (write.verb !== 'event') {
      const reply = await this.change(write, now + timeout);
      this.onWrite(write, reply);
      return reply;
    }
    const done: Reply = { ok: true, object: write.object };
    if (this.recent.isNews(write, now)) {
      const { status, body } = await this.send(eventRequest(write, now), now + timeout);
      this.onWrite(write, status < 300 ? done : refusal(status, String(body.message)));
    }
    return done;
  }

  private async change(write: ObjectWrite, deadline: number): Promise<Reply> {
    const request = requestFor(write, this.cache);
    if ('ok' in request) return request;
    const { status, body } = await this.send(request, deadline);
    if (status >= 300) return refusal(status, String(body.message));
    const removes = write.verb === 'delete' || write.verb === 'evict';
    const object = removes ? write.object : slim(body as unknown as KubeObject, this.cache.operatorNamespace);
    const hasArrived = removes
      ? () => this.isLeaving(object)
      : () => this.cache.hasSeen(kindOf(object), object.metadata.resourceVersion as string);
    if (await this.cache.until(hasArrived, deadline - Date.now())) return { ok: true, object };
    return refusal(504, 'the write was made, but the watch has not shown it yet');
  }

  private isLeaving(object: KubeObject): boolean {
    const cached = this.cache.view.find(identityOf(object));
    return !cached || cached.metadata.uid !== object.metadata.uid || isDeleting(cached);
  }

  private async send({ method, path, body, contentType }: Request, deadline: number): Promise<Response> {
    const signal = AbortSignal.timeout(Math.max(0, Math.ceil(deadline - Date.now())));
    const query = method === 'DELETE' ? '' : `?fieldManager=${NAME}`;
    try {
      return await this.connection.request(method, path + query, { body, contentType, signal });
    } catch (error) {
      return { status: 503, body: { message: (error as Error).message } };
    }
  }
}
