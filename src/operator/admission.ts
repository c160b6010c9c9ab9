import { createPatch } from 'rfc6902';
import { ownerIdentity } from '../control/indexes.ts';
import type { Webhook } from '../control/webhook.ts';
import type { Refusal } from '../control/writes.ts';
import { kindOf } from '../kube/kinds.ts';
import { controllerOf, keyFor, withMetadata } from '../kube/objects.ts';
import { SECOND } from '../kube/time.ts';
import type { Pod } from '../kube/types/index.ts';
import type { PolicyContext } from '../policies/index.ts';
import type { Cache } from './cache.ts';
import { resourceOf } from './resources.ts';
import { drive, type Writer } from './writer.ts';

/** How long the API server waits for each webhook before it goes on without us. */
export const TIMEOUT_SECONDS = { pods: 3, evictions: 5 } as const;

/** A pod often follows its namespace or its controller more closely than our watch does. */
const CACHE_LAG = SECOND / 2;

export type WebhookName = keyof typeof TIMEOUT_SECONDS;

export interface AdmissionRequest {
  readonly uid: string;
  readonly name?: string;
  readonly namespace: string;
  readonly dryRun?: boolean;
  readonly object: unknown;
}

export interface AdmissionResponse {
  readonly allowed: boolean;
  readonly status?: { readonly code: number; readonly message: string; readonly reason?: string };
  readonly patchType?: 'JSONPatch';
  readonly patch?: string;
}

interface Eviction {
  readonly deleteOptions?: { readonly dryRun?: readonly string[]; readonly preconditions?: { readonly uid?: string } };
}

const ALLOWED: AdmissionResponse = { allowed: true };

function denied({ code, message }: Refusal): AdmissionResponse {
  return { allowed: false, status: { code, message, reason: code === 429 ? 'TooManyRequests' : undefined } };
}

/** Puts the API server's reviews to a webhook's rules. */
export class Admission {
  constructor(
    private readonly rules: Webhook<PolicyContext>,
    private readonly cache: Cache,
    private readonly writer: Writer,
  ) {}

  async pods({ object, namespace }: AdmissionRequest): Promise<AdmissionResponse> {
    const { metadata } = object as Pod;
    const pod = withMetadata(object as Pod, { name: metadata.name ?? '', namespace });
    if (!this.knowsSurroundings(pod)) await this.cache.until(() => this.knowsSurroundings(pod), CACHE_LAG);
    const reply = this.rules.admitPod(pod, this.cache.context());
    if (!reply.ok) return denied(reply);
    if (reply.object === pod) return ALLOWED;
    const patch = Buffer.from(JSON.stringify(createPatch(pod, reply.object))).toString('base64');
    return { allowed: true, patchType: 'JSONPatch', patch };
  }

  async evictions({ object, namespace, name = '', dryRun }: AdmissionRequest): Promise<AdmissionResponse> {
    const options = (object as Eviction).deleteOptions;
    const pod = this.cache.view.get('Pod', keyFor(namespace, name));
    const meantUid = options?.preconditions?.uid;
    if (!pod || (meantUid && meantUid !== pod.metadata.uid)) return ALLOWED;
    // `kubectl drain --dry-run=server` sets the flag in the Eviction, and not on the request.
    const isDryRun = Boolean(dryRun || options?.dryRun?.length);
    const deadline = Date.now() + (TIMEOUT_SECONDS.evictions - 1) * SECOND;
    const held = await drive(this.rules.admitEviction(pod, this.cache.context(), isDryRun), (write) =>
      this.writer.perform(write, deadline - Date.now()),
    );
    return held ? denied(held) : ALLOWED;
  }

  private knowsSurroundings(pod: Pod): boolean {
    const { view } = this.cache;
    const controller = view.count('PlacementPolicy') > 0 && controllerOf(pod);
    const lacksController = controller && resourceOf(kindOf(controller)) && !view.find(ownerIdentity(pod, controller));
    return !lacksController && view.get('Namespace', pod.metadata.namespace ?? '') !== undefined;
  }
}
