import { afterAll, beforeAll, expect, test } from 'vitest';
import { eventually } from '../../control-plane/processes.ts';
import { ours } from '../../support/builders.ts';
import { Relay } from '../relay.ts';
import { Replica } from '../replica.ts';
import { database, marksOn, website } from '../workloads.ts';
import { cluster } from './shared.ts';

export function crashes() {
  let relay: Relay;
  let operator: Replica;
  let here: object;

  beforeAll(async () => {
    relay = await Relay.start(cluster.plane, cluster.token);
    operator = await Replica.start(cluster.plane, relay.kubeconfig);
    here = await cluster.createSite('small', { zone: 'a' }, { zone: 'a' });
    await cluster.addNode('big', 1, { cpu: '32', zone: 'a' });
  });

  afterAll(async () => {
    await operator?.stop();
    relay?.stop();
    await cluster.clear();
  });

  /**
   * Plays a story once for each write that the operator makes in it, Events included. The operator is killed when the
   * API server has made that write and before it hears so, and then restarted. Returns the writes that it died at.
   */
  async function killAtEachWrite(prefix: string, story: (namespace: string) => Promise<void>) {
    const deaths: string[] = [];
    for (let fatal = 1; deaths.length === fatal - 1; fatal++) {
      const namespace = `${prefix}-${fatal}`;
      let writes = 0;
      let revival: Promise<void> | undefined;
      relay.onReply = (method, path, status) => {
        if (method === 'GET' || status >= 300 || !path.includes(`/namespaces/${namespace}/`)) return;
        if (++writes !== fatal) return;
        deaths.push(`${method} ${/\/namespaces\/[^/]+\/(\w+)/.exec(path)?.[1]}`);
        revival = operator.restart();
      };
      await cluster.createNamespace(namespace);
      await story(namespace);
      relay.onReply = () => {};
      await revival;
    }
    return deaths;
  }

  test('stageInit still runs the stage once, to its end, before the pod starts', async () => {
    const stageInit = { containers: ['restore'], nodeSelector: { site: 'big' } };
    await cluster.enforce(ours('PlacementPolicy', 'stage', { podSelector: { matchLabels: { app: 'db' } }, stageInit }));
    const deaths = await killAtEachWrite('stage', async (namespace) => {
      const [uids, history] = [new Set(), new Set()];
      const stop = cluster.api.watch(`/api/v1/namespaces/${namespace}/pods`, (_, { metadata, spec, status }) => {
        uids.add(metadata.uid);
        if (metadata.name === 'db-0' && !spec.schedulingGates) history.add('gate lifted');
        if (metadata.name !== 'db-0' && status.phase === 'Succeeded') history.add('stage succeeded');
      });
      await cluster.apply(database(namespace, here));
      const [main] = await cluster.serving(namespace, 'db');
      stop();
      expect([uids.size, [...history], marksOn(main)]).toEqual([2, ['stage succeeded', 'gate lifted'], []]);
      await cluster.kubectl(['delete', 'statefulset', 'db', '-n', namespace]);
      await eventually('no pod to be left', () => cluster.pods(namespace).length === 0);
    });
    expect(deaths).toEqual(expect.arrayContaining(['POST pods', 'PATCH pods']));
  });

  test('startBeforeEvict still ends with one pod, elsewhere, in its ReplicaSet and unmarked', async () => {
    const podSelector = { matchLabels: { app: 'web' } };
    await cluster.enforce(ours('PlacementPolicy', 'hold', { podSelector, startBeforeEvict: {} }));
    const deaths = await killAtEachWrite('hold', async (namespace) => {
      await cluster.apply(...website(namespace, here));
      const [old] = await cluster.serving(namespace, 'web');
      const endpoints = await cluster.watchEndpoints(namespace);
      await cluster.kubectl(['cordon', old.spec.nodeName]);
      // When the operator dies before it has answered, the webhook fails open and the eviction is a plain one.
      const wasHeld = await cluster.evict(old).then(
        () => false,
        ({ code }) => code === 429,
      );
      await eventually('the old pod to go', () =>
        cluster.pods(namespace).every(({ metadata }) => metadata.uid !== old.metadata.uid),
      );
      const [moved] = await cluster.serving(namespace, 'web');
      endpoints.stop();
      await cluster.kubectl(['uncordon', old.spec.nodeName]);
      expect(cluster.pods(namespace).map(marksOn)).toEqual([[]]);
      expect(moved.metadata.ownerReferences).toEqual(old.metadata.ownerReferences);
      expect(moved.spec.nodeName).not.toBe(old.spec.nodeName);
      if (wasHeld) expect(endpoints.counts).not.toContain(0);
    });
    expect(deaths).toEqual(expect.arrayContaining(['PATCH pods', 'POST pods']));
  });
}
