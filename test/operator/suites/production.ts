import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from 'node:tls';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { eventually } from '../../control-plane/processes.ts';
import { pod } from '../../support/builders.ts';
import { conditionOf, HOME, policyFor, renderChart, WITHOUT_PODS } from '../installation.ts';
import { ADMISSION, clientConfig, Replica } from '../replica.ts';
import { website } from '../workloads.ts';
import { cluster } from './shared.ts';

export function production() {
  const replicas: Replica[] = [];
  const SANDBOX = { sandbox: 'yes' };

  async function start(...args: string[]) {
    replicas.push(await Replica.start(cluster.plane, cluster.kubeconfig, ...args));
    return replicas.at(-1) as Replica;
  }

  const isPlacing = async () => (await cluster.admitted('placed')).spec.nodeSelector?.sandbox === 'yes';
  const webhookPath = async () => new URL((await clientConfig(cluster.plane)).url).pathname;

  async function takesOver(replica: Replica) {
    await eventually('its address', async () => (await clientConfig(cluster.plane)).url.startsWith(`${replica.url}/`));
    await eventually('pods to be placed', isPlacing);
  }

  beforeAll(async () => {
    await cluster.createNamespace('placed');
    await cluster.apply(policyFor('placed', { place: { nodeSelector: SANDBOX } }));
  });

  afterEach(async () => {
    for (const replica of replicas.splice(0)) {
      replica.process.kill('SIGCONT');
      await replica.stop();
      expect(replica.logs().filter(({ level }) => level === 'error')).toEqual([]);
    }
  });

  afterAll(() => cluster.clear());

  test('both replicas answer reviews, and the Lease passes on at SIGTERM and after SIGKILL', async () => {
    const [first, second] = [await start(), await start()];
    await takesOver(first);
    expect([await first.metric('stowage_leader'), await second.metric('stowage_leader')]).toEqual([1, 0]);
    const request = { uid: '1', namespace: 'placed', object: pod('probe') };
    const { response } = JSON.parse((await second.call(await webhookPath(), JSON.stringify({ request }))).body);
    expect(JSON.parse(atob(response.patch))).toEqual([{ op: 'add', path: '/spec/nodeSelector', value: SANDBOX }]);

    const holders: string[] = [];
    const leases = `/apis/coordination.k8s.io/v1/namespaces/${HOME}/leases`;
    const stop = cluster.api.watch(leases, (_, { spec }) => holders.push(spec.holderIdentity?.split(':').at(-1)));
    await eventually('the watch', () => holders.length > 0);
    expect(await first.stop('SIGTERM')).toBe(0);
    await takesOver(second);
    expect(conditionOf(await cluster.api.get('PlacementPolicy', 'placed'), 'Ready').reason).toBe('Enforcing');
    await first.restart();
    await second.stop('SIGKILL');
    await takesOver(first);
    stop();
    const terms = holders.filter((holder, i) => i === 0 || holder !== holders[i - 1]);
    expect(terms).toEqual([`${first.port}`, undefined, `${second.port}`, `${first.port}`]);
  });

  test('while it hangs, pods and drains go on and fail-closed pods are refused; it then yields to its successor', async () => {
    const [first, second] = [await start(), await start()];
    await cluster.createNamespace('closed');
    await cluster.enforce(policyFor('closed', { place: { nodeSelector: SANDBOX, failurePolicy: 'Fail' } }));
    expect((await cluster.admitted('closed')).spec.nodeSelector).toEqual(SANDBOX);
    await cluster.apply(...website('open', await cluster.createSite('open', {}, {})));
    await cluster.enforce(policyFor('open', { startBeforeEvict: {} }));
    const [old] = await cluster.serving('open', 'web');

    for (const { process } of [first, second]) process.kill('SIGSTOP');
    await Promise.all([
      expect(isPlacing()).resolves.toBe(false),
      expect(cluster.admitted('closed')).rejects.toThrow(/ValidatingAdmissionPolicy/),
      cluster.kubectl(['drain', old.spec.nodeName, '--timeout=60s']),
    ]);
    await cluster.serving('open', 'web');
    second.process.kill('SIGCONT');
    await takesOver(second);
    first.process.kill('SIGCONT');
    await eventually('the first to yield', async () => (await first.metric('stowage_leader')) === 0);
    expect((await clientConfig(cluster.plane)).url).toContain(second.url);
    expect((await cluster.admitted('closed')).spec.nodeSelector).toEqual(SANDBOX);
  });

  test('while it is down, pods go on too, and fail-closed pods are refused until their policy is deleted', async () => {
    expect(await isPlacing()).toBe(false);
    await expect(cluster.admitted('closed')).rejects.toThrow(/ValidatingAdmissionPolicy/);
    await cluster.kubectl(['delete', 'placementpolicy', 'closed']);
    await eventually('the garbage collector', () => cluster.admitted('closed'));
  });

  test('certificates rotate with no moment in which either replica is distrusted', async () => {
    await cluster.kubectl(['delete', 'secret', 'stowage-webhook', '-n', HOME]);
    const pair = [await start('--certificate-lifetime=18s'), await start('--certificate-lifetime=18s')];
    await takesOver(pair[0]);
    const firstExpiry = await pair[1].metric('stowage_certificate_expiry_timestamp_seconds');
    while (Date.now() < (firstExpiry + 2) * 1000) {
      // Each call is a new connection, verified against the bundle that is registered at that moment.
      for (const replica of pair) expect((await replica.call('/readyz')).status).toBe(200);
      await sleep(200);
    }
    // With its connection gone, the API server must shake hands anew.
    await pair[0].restart();
    await eventually('pods to be placed', isPlacing);
    expect(await pair[1].metric('stowage_certificate_expiry_timestamp_seconds')).toBeGreaterThan(firstExpiry);
  });

  test('it mends a damaged Secret and a deleted or edited webhook configuration, and otherwise leaves them be', async () => {
    const operator = await start();
    const path = await webhookPath();
    await cluster.api.call('PATCH', `/api/v1/namespaces/${HOME}/secrets/stowage-webhook`, { data: null });
    await eventually('a new token', async () => (await webhookPath()) !== path);
    await cluster.kubectl(['delete', 'mutatingwebhookconfiguration', 'stowage']);
    const evictions = `${ADMISSION}/validatingwebhookconfigurations/stowage`;
    const closing = [{ op: 'replace', path: '/webhooks/0/failurePolicy', value: 'Fail' }];
    await cluster.api.call('PATCH', evictions, closing, 'application/json-patch+json');
    await eventually(
      'Ignore',
      async () => (await cluster.api.call('GET', evictions)).webhooks[0].failurePolicy === 'Ignore',
    );
    await takesOver(operator);
    const writes = () => operator.metric('stowage_writes_total{verb="update",kind="MutatingWebhookConfiguration"');
    const before = await writes();
    await cluster.createNamespace('unrelated');
    await cluster.enforce(policyFor('unrelated', { guardNode: {} }));
    expect(await writes()).toBe(before);
  });

  test('the webhook refuses callers without the token, and bodies that are too large, malformed or slow', async () => {
    const operator = await start();
    const path = await webhookPath();
    const review = JSON.stringify({ request: { uid: '1', namespace: 'placed', object: pod('probe') } });
    expect((await operator.call(`/pods/${'0'.repeat(32)}`, review)).status).toBe(404);
    for (const body of ['{', 'null', '{"request":{}}']) expect((await operator.call(path, body)).status).toBe(400);

    const ca = Buffer.from((await clientConfig(cluster.plane)).caBundle, 'base64');
    const answerTo = async (length: number) => {
      const socket = connect({ host: '127.0.0.1', port: operator.port, ca });
      socket.write(`POST ${path} HTTP/1.1\r\nHost: stowage\r\nContent-Length: ${length}\r\n\r\n{`);
      const [answer] = await once(socket, 'data');
      socket.destroy();
      return String(answer);
    };
    expect(await answerTo(4 * 2 ** 20)).toMatch(/^HTTP\/1.1 413/);
    expect(await answerTo(100)).toMatch(/^HTTP\/1.1 408/);
    expect((await operator.call(path, review)).status).toBe(200);
  });

  test('it outlives a restart of the API server, and acts on what changes afterwards', async () => {
    const operator = await start();
    await cluster.plane.restartApiServer();
    await cluster.api.create(policyFor('placed', { dedicatedNodes: { nodeSelector: { site: 'open' } } }, 'later'));
    await eventually('the taint', async () => (await cluster.ourTaints('open-1')).length === 1);
    await eventually('pods to be placed', async () => {
      return (await cluster.admitted('placed')).spec.nodeSelector.site;
    });
    expect(await operator.metric('stowage_watch_failures_total')).toBeGreaterThan(0);
  });

  test('after all that, the cluster does not differ from the rendered chart', async () => {
    expect(await cluster.kubectl(['diff', '-f', '-'], await renderChart(...WITHOUT_PODS))).toBe('');
  });
}
