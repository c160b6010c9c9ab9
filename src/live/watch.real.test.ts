import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { ControlPlane } from '../../test/control-plane/control-plane.ts';
import { describeReal } from '../../test/control-plane/describe-real.ts';
import { eventually } from '../../test/control-plane/processes.ts';
import { Relay } from '../../test/operator/relay.ts';
import { connect } from './connection.ts';
import { watch } from './watch.ts';

describeReal('watch', () => {
  let plane: ControlPlane;
  let relay: Relay;
  const map = (name: string) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, namespace: 'default' } });

  async function follow(path = '/api/v1/namespaces/default/configmaps') {
    const seen = { names: new Set<string>(), lists: [] as (string | undefined)[], failures: 0 };
    const stop = new AbortController();
    const running = watch(
      await connect({ kubeconfig: relay.kubeconfig }),
      { path, prepare: (object) => object },
      {
        replace(objects, version) {
          seen.names = new Set(objects.map(({ metadata }) => metadata.name));
          seen.lists.push(version);
        },
        put: ({ metadata }) => seen.names.add(metadata.name),
        remove: ({ metadata }) => seen.names.delete(metadata.name),
        failed: () => seen.failures++,
      },
      stop.signal,
    );
    onTestFinished(() => {
      stop.abort();
      return running;
    });
    await eventually('the first list', () => seen.lists.length > 0);
    return seen;
  }

  beforeAll(async () => {
    plane = await ControlPlane.start();
    relay = await Relay.start(plane, JSON.parse(readFileSync(plane.kubeconfig, 'utf8')).users[0].user.token);
    for (let i = 0; i < 300; i++) await plane.api.create(map(`m${i}`));
  });

  afterAll(async () => {
    relay?.stop();
    await plane?.stop();
  });

  test('hands over a list of several pages in one step', async () => {
    const requests: string[] = [];
    relay.onReply = (_, path) => requests.push(path);
    const seen = await follow();
    expect(seen.names.size).toBe(300);
    expect(seen.lists).toHaveLength(1);
    expect(requests.filter((path) => path.includes('continue='))).toHaveLength(1);
  });

  test('takes up a broken connection where it left off, without listing again', async () => {
    const seen = await follow();
    relay.isDown = true;
    relay.cutConnections();
    await plane.api.create(map('during-the-break'));
    await plane.api.delete(map('m0'));
    await eventually('a failure', () => seen.failures > 0);
    relay.isDown = false;
    await eventually('both changes', () => seen.names.has('during-the-break') && !seen.names.has('m0'));
    expect(seen.lists).toHaveLength(1);
  });

  test('lists again when a restarted API server answers 410, and so notices what was deleted', async () => {
    const seen = await follow();
    relay.isDown = true;
    relay.cutConnections();
    await plane.api.delete(map('m1'));
    await plane.restartApiServer();
    relay.isDown = false;
    await eventually('the deletion', () => !seen.names.has('m1'));
    expect(seen.lists).toHaveLength(2);
    await plane.api.create(map('afterwards'));
    await eventually('a later change', () => seen.names.has('afterwards'));
  });

  test('reports a kind that is not served as an empty list with no version', async () => {
    const seen = await follow('/apis/stowage.dev/v1alpha1/headrooms');
    expect(seen.lists[0]).toBeUndefined();
    expect(seen.failures).toBe(0);
  });
});
