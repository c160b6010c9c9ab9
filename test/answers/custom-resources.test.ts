// `explain` and `capacity` of what operators and webhooks have made in a running cluster.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT, stowage } from '../support/run.ts';

const ask = (command) => stowage([...command.split(' '), '--snapshot', join(ROOT, 'bench/production.json.gz')]);

test("the next broker of a pod set that lists no pods is like the last, but is not bound to that one's disk", async () => {
  const { code, stdout } = await ask('capacity kafka/events -n kafka');
  expect(code).toBe(0);
  expect(stdout).toMatch(/Each requests \d/);
  expect(stdout).not.toContain('cannot reach the volume');
  expect(stdout.match(/^ {2}zone us-east-1\w +\+/gm).length).toBeGreaterThan(1);
});

test("a sidecar's request is not put down to a LimitRange", async () => {
  const { stdout } = await ask('explain rollout/checkout -n shop');
  expect(stdout).toContain('1 cpu (with the injected istio-proxy)');
  expect(stdout).not.toContain('LimitRange');
});
