import { loadAll } from 'js-yaml';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Metrics } from '../../src/operator/metrics.ts';
import { DEDICATED_TAINT, GUARD_TAINT } from '../../src/policies/marks.ts';
import { ControlPlane } from '../control-plane/control-plane.ts';
import { describeReal } from '../control-plane/describe-real.ts';
import { binary } from '../control-plane/install.ts';
import { eventually, freePort } from '../control-plane/processes.ts';
import { ours, pod } from '../support/builders.ts';
import { run, stowage } from '../support/run.ts';
import { CHART, conditionOf, HOME, inNamespace, policyFor, renderChart } from './installation.ts';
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
    expect(await renderChart()).toBe(await renderChart());
    expect(sorted(await renderChart('--no-hooks'))).toEqual(sorted((await stowage(['manifests'])).stdout));
  });

  test('follows the namespace and the image as the command does', async () => {
    const rendered = await renderChart('--no-hooks', '-n', 'ops', '--set', 'image.repository=mine,image.tag=7');
    expect(sorted(rendered)).toEqual(sorted((await stowage(['manifests', '-n', 'ops', '--image', 'mine:7'])).stdout));
  });

  test("passes an administrator's choices on to the pod, in flags that the command takes", async () => {
    const digest = `sha256:${'a'.repeat(64)}`;
    const values = [
      `hostNetwork=true,webhook.port=10260,metrics.port=10261,image.digest=${digest},podLabels.team=platform`,
      'extraEnv[0].name=NO_PROXY,extraEnv[0].value=internal,excludedNamespaces={istio,vault},namespaceNodeSelector=false',
      'priorityClassName=system-cluster-critical,tolerations[0].key=infra,tolerations[0].operator=Exists',
    ];
    const objects = sorted(await renderChart('--set', values.join()));
    const [operator, hook] = ['Deployment', 'Job'].map((kind) => objects.find((o) => o.kind === kind).spec.template);
    for (const template of [operator, hook]) {
      expect(template).toMatchObject({
        metadata: { labels: { team: 'platform' } },
        spec: {
          priorityClassName: 'system-cluster-critical',
          tolerations: [{ key: DEDICATED_TAINT }, { key: GUARD_TAINT }, { key: 'infra' }],
          containers: [{ image: expect.stringContaining(`@${digest}`), env: [{ name: 'NO_PROXY' }] }],
        },
      });
      expect((await stowage(template.spec.containers[0].args)).stderr).toContain('no kubeconfig');
    }
    const [{ args, ports }] = operator.spec.containers;
    expect([operator.spec.hostNetwork, ports]).toMatchObject([
      true,
      [{ containerPort: 10260 }, { containerPort: 10261 }],
    ]);
    expect(args.slice(4).join(' ')).toBe(
      '--webhook-port=10260 --metrics-port=10261 --exclude-namespace=istio --exclude-namespace=vault --no-namespace-node-selector',
    );
    expect(objects.map(({ kind }) => kind)).not.toContain('PriorityClass');
  });

  test('monitors the Service that it makes, and alerts on metrics that the operator has', async () => {
    const objects = sorted(await renderChart('--set', 'serviceMonitor.enabled=true,prometheusRule.enabled=true'));
    const the = (kind: string) => objects.find((object) => object.kind === kind);
    const { selector, endpoints } = the('ServiceMonitor').spec;
    expect(the('Service').metadata.labels).toMatchObject(selector.matchLabels);
    expect(the('Service').spec.ports.map(({ name }: any) => name)).toContain(endpoints[0].port);
    const used = the('PrometheusRule').spec.groups[0].rules.map(({ expr }: any) => /stowage_\w+/.exec(expr)?.[0]);
    expect(used).toHaveLength(5);
    const { registry } = new Metrics();
    for (const name of used) expect(registry.getSingleMetric(name.replace(/_count$/, '')), name).toBeDefined();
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
    await plane.kubectl(['create', 'namespace', 'spared']);
    await plane.kubectl(['annotate', 'namespace', 'default', 'scheduler.alpha.kubernetes.io/node-selector=c=d']);
    const metricsPort = await freePort();
    const operator = await Replica.start(
      plane,
      plane.kubeconfig,
      `--metrics-port=${metricsPort}`,
      '--exclude-namespace=spared',
      '--no-namespace-node-selector',
    );
    await plane.api.create(policyFor('spared', { place: { nodeSelector: { a: 'b' }, failurePolicy: 'Fail' } }));
    await plane.api.create(policyFor('default', { place: { nodeSelector: { a: 'b' } } }));
    const selectorIn = async (namespace: string) =>
      (await plane.api.create(inNamespace(namespace, pod('probe')), '?dryRun=All')).spec.nodeSelector;
    expect(await eventually('a placed pod', () => selectorIn('default'))).toEqual({ a: 'b' });
    await eventually(
      'the admission policy',
      async () => conditionOf(await plane.api.get('PlacementPolicy', 'spared'), 'Ready')?.status === 'True',
    );
    expect(await selectorIn('spared')).toBeUndefined();
    const { metadata, webhooks } = await plane.api.call('GET', `${ADMISSION}/mutatingwebhookconfigurations/stowage`);
    expect(webhooks[0].namespaceSelector.matchExpressions[0].values).toEqual(['kube-system', HOME, 'spared']);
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
    expect(await apply(await renderChart('--set', 'networkPolicy.enabled=true'))).toMatchObject({
      code: 0,
      stderr: '',
    });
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
