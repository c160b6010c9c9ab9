import { timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import type { Logger } from 'pino';
import { countOf } from '../collections/lists.ts';
import { isJsonObject } from '../kube/json.ts';
import type { Kind } from '../kube/kinds.ts';
import { isActive } from '../kube/pods.ts';
import { isGated } from '../policies/stage-init/stages.ts';
import { isDetached } from '../policies/start-before-evict/detachment.ts';
import type { Admission, AdmissionRequest, WebhookName } from './admission.ts';
import type { Cache } from './cache.ts';
import { credentialsIn } from './credentials.ts';
import type { Metrics } from './metrics.ts';
import { RESOURCES } from './resources.ts';
import { type Answer, type Handler, NOT_FOUND, readBody } from './server.ts';

const OK: Answer = { status: 200, body: 'ok\n' };
const WEBHOOK_PATH = /^\/(pods|evictions)\/([0-9a-f]{32})$/;

export interface RouteParts {
  readonly admission: Admission;
  readonly cache: Cache;
  readonly log: Logger;
  readonly metrics: Metrics;
  isReady(): boolean;
}

function pathOf({ url = '' }: IncomingMessage): string {
  return url.split('?', 1)[0] ?? '';
}

function parseReview(body: string): AdmissionRequest | undefined {
  try {
    const { request } = JSON.parse(body);
    const isWhole = typeof request.uid === 'string' && typeof request.namespace === 'string';
    return isWhole && isJsonObject(request.object) ? request : undefined;
  } catch {
    return undefined;
  }
}

async function review(webhook: WebhookName, message: IncomingMessage, parts: RouteParts): Promise<Answer> {
  const body = await readBody(message);
  if (body === undefined) return { status: 413, body: 'too large\n' };
  const finish = parts.metrics.admissions.startTimer({ webhook });
  const request = parseReview(body);
  if (!request) return { status: 400, body: 'not an AdmissionReview\n' };
  try {
    const response = { uid: request.uid, ...(await parts.admission[webhook](request)) };
    finish({ result: response.patch ? 'changed' : response.allowed ? 'allowed' : 'refused' });
    const answer = { apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', response };
    return { status: 200, body: JSON.stringify(answer), contentType: 'application/json' };
  } catch (error) {
    finish({ result: 'error' });
    parts.log.error({ err: error, webhook, namespace: request.namespace, name: request.name }, 'a review failed');
    // The webhooks fail open, so the API server lets the request through.
    return { status: 500, body: 'the review failed\n' };
  }
}

async function exposition({ cache, metrics }: RouteParts): Promise<Answer> {
  for (const { kind } of RESOURCES) metrics.cached.set({ kind }, cache.view.count(kind as Kind));
  const pods = cache.view.list('Pod').filter(isActive);
  metrics.heldEvictions.set(countOf(pods, isDetached));
  metrics.gatedPods.set(countOf(pods, isGated));
  metrics.strandedPods.reset();
  for (const { metadata, status } of cache.view.list('PlacementPolicy'))
    metrics.strandedPods.set({ policy: metadata.name }, status?.stranded ?? 0);
  return { status: 200, body: await metrics.registry.metrics(), contentType: metrics.registry.contentType };
}

/** `/healthz`, `/readyz` and `/metrics`. */
export function statusRoutes(parts: RouteParts): Handler {
  return async (request) => {
    const path = pathOf(request);
    if (path === '/healthz') return OK;
    if (path === '/readyz') return parts.isReady() ? OK : { status: 503, body: 'not ready\n' };
    return path === '/metrics' ? exposition(parts) : NOT_FOUND;
  };
}

/** The two webhooks, for callers that know the token, and the status routes. */
export function webhookRoutes(parts: RouteParts): Handler {
  const otherwise = statusRoutes(parts);
  return async (request) => {
    const [, webhook, offered] = WEBHOOK_PATH.exec(pathOf(request)) ?? [];
    if (!offered) return otherwise(request);
    const token = credentialsIn(parts.cache.view, parts.cache.operatorNamespace)?.token;
    if (!token || !timingSafeEqual(Buffer.from(offered), Buffer.from(token))) return NOT_FOUND;
    return review(webhook as WebhookName, request, parts);
  };
}
