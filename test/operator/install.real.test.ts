import { loadAll } from 'js-yaml';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { ControlPlane } from '../control-plane/control-plane.ts';
import { describeReal } from '../control-plane/describe-real.ts';
import { binary } from '../control-plane/install.ts';
import { eventually, freePort } from '../control-plane/processes.ts';
import { ours, pod } from '../support/builders.ts';
import { run, stowage } from '../support/run.ts';
import { CHART, HOME, policyFor, renderChart } from './installation.ts';
import { ADMISSION, Replica } from './replica.ts';

describeReal('the chart', () => {
  const sorted = (yaml: string) =>
    (loadAll(yaml) as any[])
      .filter((object) => object && object.kind !== 'Namespace')
      .sort((a, b) => `${a.kind}/${a.metadata.name}`.localeCompare(`${b.kind}/${b.metadata.name}`));

  test('passes helm lint', async () => {
    expect(await run(binary('helm'), ['lint', '--strict', CHART])).toMatchObject({ code: 0 });
  });

  test('renders the same every time, and what `stowage manifests` prints', async () => {
    const rendered = await renderChart();
    expect(await renderChart()).toBe(rendered);
    expect(sorted(rendered)).toEqual(sorted((await stowage(['manifests'])).stdout));
  });

  test('follows the namespace and the image as the command does', async () => {
    const rendered = await renderChart('-n', 'ops', '--set', 'image.repository=mine,image.tag=7');
    expect(sorted(rendered)).toEqual(sorted((await stowage(['manifests', '-n', 'ops', '--image', 'mine:7'])).stdout));
  });

  test('refuses a misspelt value', async () => {
    await expect(renderChart('--set', 'replica=3')).rejects.toThrow(/replica/);
  });
});

describeReal('installing', () => {
  let plane: ControlPlane;
  const apply = (text: string) => plane.kubectl(['apply', '-f', '-'], text);
  const outside = async (...flags: string[]) =>
    stowage(['operator', '--webhook-url', `https://127.0.0.1:${await freePort()}`, '--kubeconfig', ...flags]);

  beforeAll(async () => {
    plane = await ControlPlane.start();
  });

  afterAll(() => plane?.stop());

  test('on an untouched cluster there is nothing to uninstall, and the operator says what it lacks', async () => {
    expect(await stowage(['uninstall', '--kubeconfig', plane.kubeconfig])).toMatchObject({
      stdout: 'Nothing to undo.\n',
    });
    expect(await outside(plane.kubeconfig)).toMatchObject({
      code: 3,
      stderr: expect.stringContaining('manifests --crds'),
    });
    const stranger = plane.writeKubeconfig({ token: 'unknown' });
    expect(await outside(stranger)).toMatchObject({ code: 3, stderr: expect.stringContaining('cannot list') });
  });

  test('outside a cluster it needs only its CRDs and its namespace, which owns its webhooks', async () => {
    expect(await apply((await stowage(['manifests', '--crds'])).stdout)).toMatchObject({ code: 0, stderr: '' });
    await plane.kubectl(['create', 'namespace', HOME]);
    const metricsPort = await freePort();
    const operator = await Replica.start(plane, plane.kubeconfig, `--metrics-port=${metricsPort}`);
    await plane.api.create(policyFor('default', { place: { nodeSelector: { a: 'b' } } }));
    await eventually(
      'a placed pod',
      async () => (await plane.api.create(pod('probe'), '?dryRun=All')).spec.nodeSelector,
    );
    const { metadata } = await plane.api.call('GET', `${ADMISSION}/mutatingwebhookconfigurations/stowage`);
    expect(metadata.ownerReferences).toMatchObject([{ kind: 'Namespace', name: HOME }]);
    expect((await fetch(`http://127.0.0.1:${metricsPort}/healthz`)).status).toBe(200);
    const rival = await stowage(['operator', '--kubeconfig', plane.kubeconfig, '--webhook-url', operator.url]);
    expect(rival).toMatchObject({ code: 3, stderr: expect.stringContaining('address already in use') });
    const misdirected = await stowage(['uninstall', '--kubeconfig', plane.kubeconfig, '-n', 'elsewhere']);
    expect(misdirected).toMatchObject({ code: 1, stdout: expect.stringContaining('it keeps coming back') });
    expect(await operator.stop()).toBe(0);
    expect(operator.logs().map(({ msg }) => msg)).toEqual(expect.arrayContaining(['started', 'leading', 'stopping']));
  });

  const selected = { podSelector: {} };
  test.each([
    ['PlacementPolicy', { guardNode: {} }, 'give a namespaceSelector'],
    ['PlacementPolicy', selected, 'give at least one of'],
    ['PlacementPolicy', { ...selected, guardNode: {}, mode: 'Dry' }, 'Unsupported value'],
    ['PlacementPolicy', { ...selected, place: { nodeSelecter: {} } }, 'unknown field'],
    ['PlacementPolicy', { ...selected, place: { nodeSelector: { 'a b': 'c' } } }, 'valid label key'],
    ['PlacementPolicy', { ...selected, dedicatedNodes: { nodeSelector: {} } }, 'at least 1 properties'],
    ['PlacementPolicy', { ...selected, startBeforeEvict: { timeout: 'soon' } }, 'must be a duration'],
    ['PlacementPolicy', { ...selected, failover: { tolerationSeconds: -1 } }, 'greater than or equal to 0'],
    ['Headroom', { nodes: 1, slots: { count: 1, requests: { cpu: 1 } } }, 'either nodes or slots'],
    ['Headroom', { slots: { count: 1, requests: { cpu: 'lots' } } }, 'should match'],
  ])('a %s with %j is refused on apply', async (kind, spec, message) => {
    const reply = await apply(JSON.stringify(ours(kind, 'invalid', spec)));
    expect(reply).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
  });

  test.each([2, '0.5', '500m'])('a request of %j is a quantity', async (cpu) => {
    const headroom = ours('Headroom', 'valid', { slots: { count: 1, requests: { cpu } } });
    expect(await apply(JSON.stringify(headroom))).toMatchObject({ code: 0 });
  });

  test('the rendered chart applies, with no warning from the restricted Pod Security Standard', async () => {
    await plane.kubectl(['label', 'namespace', HOME, 'pod-security.kubernetes.io/warn=restricted']);
    expect(await apply(await renderChart())).toMatchObject({ code: 0, stderr: '' });
  });

  test.each([
    'get secrets -n default',
    `list secrets -n ${HOME}`,
    'patch deployments -n default',
    'delete nodes',
    'create pods --subresource=exec',
    'patch mutatingwebhookconfigurations/another',
    'patch placementpolicies',
    'create clusterrolebindings',
  ])('its ServiceAccount cannot %s', async (action) => {
    const account = `--as=system:serviceaccount:${HOME}:stowage`;
    expect((await plane.kubectl(['auth', 'can-i', ...action.split(' '), account])).stdout).toBe('no\n');
  });
});
