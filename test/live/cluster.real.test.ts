import 'reflect-metadata';
import { KeyObject, webcrypto } from 'node:crypto';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { BasicConstraintsExtension, X509CertificateGenerator } from '@peculiar/x509';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { ControlPlane } from '../control-plane/control-plane.ts';
import { describeReal } from '../control-plane/describe-real.ts';
import { eventually } from '../control-plane/processes.ts';
import { startStandIns } from '../control-plane/stand-ins.ts';
import { asList, daemonSet, node, pod, statefulSet } from '../support/builders.ts';
import { ROOT, scratchFolder, stowage } from '../support/run.ts';
import { listen, startFront } from './front.ts';
import { chart, SECRET } from './workloads.ts';

const folder = scratchFolder();
const ROLE = /```yaml\n(.*?)```/s.exec(readFileSync(join(ROOT, 'docs/clusters.md'), 'utf8'))?.[1];
const STATUS = 'nodeGroups:\n- name: web\n  health:\n    cloudProviderTarget: 2\n    minSize: 1\n    maxSize: 2\n';
const PRIVATE = { containers: [{ name: 'main', image: 'db:1', env: [{ name: 'KEY', value: SECRET }] }] };

/** Three replicas that refuse to share either of two nodes, beside workloads that keep revisions. */
const MANIFESTS = [chart('web'), statefulSet('db', 1, PRIVATE), daemonSet('agent', PRIVATE)];

function write(name: string, content: string) {
  writeFileSync(join(folder, name), content, { mode: 0o700 });
  return join(folder, name);
}

/** A self-signed client certificate, which the API server is then told to trust. */
async function clientCertificate(user: string) {
  const algorithm = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
  const keys: any = await webcrypto.subtle.generateKey(algorithm, true, ['sign', 'verify']);
  const extensions = [new BasicConstraintsExtension(true)];
  const notBefore = new Date(Date.now() - 60_000);
  const certificate = await X509CertificateGenerator.createSelfSigned({
    name: `CN=${user}`,
    keys,
    signingAlgorithm: algorithm,
    extensions,
    notBefore,
  });
  const key = KeyObject.from(keys.privateKey).export({ type: 'pkcs8', format: 'pem' }).toString();
  return {
    'client-certificate': write('client.crt', certificate.toString('pem')),
    'client-key': write('client.key', key),
  };
}

describeReal('a live cluster', () => {
  let plane: ControlPlane;
  let standIns: Awaited<ReturnType<typeof startStandIns>>;
  let certificate: object;
  let token: string;
  let reader: string;
  const snapshot = join(folder, 'cluster.json');
  const manifests = write('manifests.json', asList(MANIFESTS));

  async function kubectl(command: string, input?: string) {
    const { code, stdout, stderr } = await plane.kubectl(command.split(' '), input);
    expect(code, stderr).toBe(0);
    return stdout;
  }

  async function tokenWith(name: string, role: string) {
    await kubectl('apply -f -', role.replace('stowage-reader', name));
    await kubectl(`create serviceaccount ${name}`);
    await kubectl(
      `create clusterrolebinding ${name} --clusterrole ${name} --serviceaccount default:${name} --user ${name}`,
    );
    return (await kubectl(`create token ${name}`)).trim();
  }

  async function take(kubeconfig: string) {
    const { code, stdout, stderr } = await stowage(['snapshot', '--kubeconfig', kubeconfig]);
    const items: any[] = code === 0 ? JSON.parse(stdout).items : [];
    return { code, stderr, items, count: (kind: string) => items.filter((item) => item.kind === kind).length };
  }

  beforeAll(async () => {
    certificate = await clientCertificate('reader');
    const apiServerFlags = [`--client-ca-file=${join(folder, 'client.crt')}`];
    plane = await ControlPlane.start({ scheduler: true, controllers: true, apiServerFlags });
    standIns = await startStandIns(plane, { pods: [{ startup: '0s' }] });
    token = await tokenWith('reader', ROLE ?? '');
    reader = plane.writeKubeconfig({ token });
    for (const zone of ['a', 'b'])
      await plane.api.create(
        node(`node-${zone}`, { cpu: '8', zone, labels: { pool: 'web', 'eks.amazonaws.com/nodegroup': 'web' } }),
      );
    await kubectl(`apply -f ${manifests}`);
    await kubectl('scale deployment/web --replicas 3');
    await kubectl(`create secret generic key --from-literal=key=${SECRET}`);
    await kubectl(`create configmap web --from-literal=key=${SECRET}`);
    await kubectl(
      `create configmap cluster-autoscaler-status -n kube-system --from-file=status=${write('status', STATUS)}`,
    );
    await eventually('the pods to settle', async () => {
      const pods = standIns.pods();
      const refused = pods.filter(({ status }) => status.conditions?.[0]?.message?.includes('anti-affinity'));
      return standIns.servingPods().length === 5 && refused.length === 1;
    });
    await eventually('the Event', async () =>
      (await plane.api.list('Event')).some(({ message }) => message.includes('anti-affinity')),
    );
    const { code, stderr } = await stowage(['snapshot', snapshot, '--kubeconfig', reader]);
    expect(code, stderr).toBe(0);
  });

  afterAll(() => {
    standIns?.stop();
    return plane?.stop();
  });

  describe('its snapshot', () => {
    test('is complete under the role of the docs, and leaves no other file behind', () => {
      const [header, ...objects] = JSON.parse(readFileSync(snapshot, 'utf8')).items;
      expect(header).toMatchObject({ kind: 'Snapshot', version: 2, notModelled: [] });
      expect(header.serverVersion).toMatch(/^v1\.34\./);
      expect(objects.map(({ kind }: any) => kind)).toEqual(
        expect.arrayContaining(['ReplicaSet', 'ControllerRevision', 'Event']),
      );
      const [status, ...others] = objects.filter(({ kind }: any) => kind === 'ConfigMap');
      expect(JSON.parse(status.metadata.annotations['stowage.dev/autoscaler-groups'])).toEqual([
        { name: 'web', min: 1, max: 2, target: 2 },
      ]);
      expect([status.data, others]).toEqual([undefined, []]);
      expect(readdirSync(folder).filter((name) => name.includes('cluster.json'))).toEqual(['cluster.json']);
    });

    test('holds no private text, even when an administrator takes it', async () => {
      const { items, count } = await take(plane.kubeconfig);
      expect(count('Pod')).toBe(6);
      expect(JSON.stringify(items)).not.toMatch(new RegExp(`${SECRET}|${btoa(SECRET).slice(0, 8)}|last-applied`));
    });
  });

  describe('RBAC', () => {
    test('a forbidden kind is named, with what that does to the answer', async () => {
      const partial = await tokenWith('partial', ROLE?.replace('[poddisruptionbudgets]', '[other]') ?? '');
      const { code, stderr, items } = await take(plane.writeKubeconfig({ token: partial }));
      const message = 'RBAC forbids reading poddisruptionbudgets.policy: drains and preemption seem free of budgets';
      expect([code, stderr, items[0].notModelled]).toEqual([
        0,
        `warning: ${message}\n`,
        [{ message, unreadKind: 'PodDisruptionBudget' }],
      ]);
    });

    test('with rights in one namespace alone, check infers the nodes, and place has no answer', async () => {
      const pod = (await plane.kubectl(['get', 'pods', '-A', '--field-selector=spec.nodeName!=', '-o', 'json'])).stdout;
      const { namespace } = JSON.parse(pod).items[0].metadata;
      await kubectl('create serviceaccount developer');
      await kubectl(
        `create rolebinding developer -n ${namespace} --clusterrole reader --serviceaccount default:developer`,
      );
      const kubeconfig = plane.writeKubeconfig({ token: (await kubectl('create token developer')).trim() });
      const args = ['--kubeconfig', kubeconfig, '-n', namespace, '-o', 'json'];
      const result = JSON.parse((await stowage(['check', ...args, '--runs', '1', '--fixes', 'none'])).stdout);
      expect(result.assumed).toContain('pods but no Nodes');
      expect(result.notModelled[0].message).toContain(`only in the namespace ${namespace}`);
      expect(result.checked.workloads).toContainEqual(
        expect.objectContaining({ verdicts: expect.objectContaining({ deploy: 'passed', 'zone-loss': 'not-judged' }) }),
      );
      const { code, stderr } = await stowage(['place', ...args]);
      expect([code, stderr]).toEqual([3, expect.stringContaining('RBAC forbids reading nodes')]);
    });

    test('refused credentials are told from an unreachable cluster', async () => {
      const { code, stderr } = await take(plane.writeKubeconfig({ token: 'wrong' }));
      expect([code, stderr]).toEqual([3, expect.stringContaining("refused the kubeconfig's credentials")]);
    });
  });

  describe('kubeconfigs', () => {
    test('a client certificate', async () => {
      expect((await take(plane.writeKubeconfig(certificate))).count('Node')).toBe(2);
    });

    test('a token file', async () => {
      expect((await take(plane.writeKubeconfig({ tokenFile: write('token', `${token}\n`) }))).count('Node')).toBe(2);
    });

    test('an exec plugin, which is told what is asked of it and is run once', async () => {
      const plugin = `const info = JSON.parse(process.env.KUBERNETES_EXEC_INFO);
        require('node:fs').appendFileSync(__filename + '.log', info.spec.cluster.server);
        console.log(JSON.stringify({ ...info, status: { token: process.env.TOKEN } }));`;
      const exec = {
        apiVersion: 'client.authentication.k8s.io/v1',
        command: process.execPath,
        args: [write('plugin.cjs', plugin)],
        env: [{ name: 'TOKEN', value: token }],
        provideClusterInfo: true,
      };
      expect((await take(plane.writeKubeconfig({ exec }))).count('Node')).toBe(2);
      expect(readFileSync(join(folder, 'plugin.cjs.log'), 'utf8')).toBe(plane.url);
    });

    test('a proxy', async () => {
      const tunnels: string[] = [];
      const { port, host } = new URL(plane.url);
      const proxy = await listen(
        createServer().on('connect', (request, client) => {
          tunnels.push(request.url ?? '');
          const upstream = connect(Number(port), '127.0.0.1', () => client.write('HTTP/1.1 200 OK\r\n\r\n'));
          client
            .on('error', () => upstream.destroy())
            .pipe(upstream.on('error', () => client.destroy()))
            .pipe(client);
        }),
      );
      const config = JSON.parse(readFileSync(reader, 'utf8'));
      config.clusters[0].cluster['proxy-url'] = proxy.url;
      const { count } = await take(write('proxied', JSON.stringify(config))).finally(proxy.close);
      expect([count('Node'), new Set(tunnels)]).toEqual([2, new Set([host])]);
    });
  });

  describe('answers', () => {
    const live = (command: string) => stowage([...command.split(' '), '--kubeconfig', reader]);

    test.each(['explain deploy/web', 'explain', 'explain sts/db', 'explain pod/db-0', 'place', 'capacity sts/db'])(
      '`%s` is the same live, under the role of the docs, and from the snapshot',
      async (command) => {
        const saved = await stowage([...command.split(' '), '-o', 'json', '--snapshot', snapshot]);
        // What its new nodes would be like is all that has to be assumed.
        expect(JSON.parse(saved.stdout).notModelled).toMatchObject([{ object: 'nodegroup/web' }]);
        expect(await live(`${command} -o json`)).toEqual(saved);
      },
    );

    test("explain's message is the real scheduler's, word for word", async () => {
      const { code, stdout } = await live('explain deploy/web -o json');
      const { pod: name, message, cluster, outlook } = JSON.parse(stdout);
      const { status } = await plane.api.get('Pod', name);
      expect([code, message]).toEqual([1, status.conditions[0].message]);
      expect(cluster).toMatchObject({ message, disagreement: null });
      expect(outlook).toMatchObject([{ group: 'web', state: 'at-maximum', limitsKnown: true }]);
    });

    test.each(['snapshot', 'snapshot in YAML', 'kubectl get -o yaml'])(
      'over a %s, only a changed chart rolls',
      async (form) => {
        const listing = 'get nodes,pods,deploy,rs,sts,ds,controllerrevisions -A -o yaml';
        const yaml = async () =>
          form.startsWith('kubectl') ? kubectl(listing) : (await live('snapshot -o yaml')).stdout;
        const saved = form === 'snapshot' ? snapshot : write('saved.yaml', await yaml());
        const newPods = async (file: string) => {
          const { stdout } = await stowage(['place', '-o', 'json', '--snapshot', saved, '-f', file]);
          return JSON.parse(stdout)
            .pods.filter((each: any) => each.new)
            .map(({ owner }: any) => owner);
        };
        expect(await newPods(manifests)).toEqual([]);
        const rotated = write('rotated.json', asList([daemonSet('agent', PRIVATE)]).replace(SECRET, 'other'));
        expect(await newPods(rotated)).toEqual(['daemonset/agent', 'daemonset/agent']);
      },
    );
  });

  describe("with Knative and an operator's kinds installed", () => {
    const crd = (group: string, kind: string, version: string) => ({
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: `${kind.toLowerCase()}s.${group}` },
      spec: {
        group,
        scope: 'Namespaced',
        names: { kind, plural: `${kind.toLowerCase()}s` },
        versions: [
          {
            name: version,
            served: true,
            storage: true,
            schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
          },
        ],
      },
    });
    const hello = {
      apiVersion: 'serving.knative.dev/v1',
      kind: 'Service',
      metadata: { name: 'hello' },
      spec: { template: { spec: { containers: [{ image: 'hello:1' }] } } },
    };

    beforeAll(async () => {
      const crds = [crd('serving.knative.dev', 'Service', 'v1'), crd('keda.sh', 'ScaledObject', 'v1alpha1')];
      await kubectl('apply -f -', asList(crds));
      await kubectl('wait --for condition=established crd --all');
      await kubectl('create namespace knative-serving');
      await kubectl(
        `create configmap config-defaults -n knative-serving --from-literal=revision-cpu-request=9 --from-literal=note=${SECRET}`,
      );
      const spec = {
        scaleTargetRef: { name: 'other' },
        maxReplicaCount: 3,
        triggers: [{ metadata: { host: SECRET } }],
      };
      await kubectl(
        'apply -f -',
        JSON.stringify({ apiVersion: 'keda.sh/v1alpha1', kind: 'ScaledObject', metadata: { name: 'other' }, spec }),
      );
    });

    test('a snapshot keeps what is read of them, and nothing else', async () => {
      const { items } = await take(reader);
      expect(items[0].notModelled).toEqual([]);
      expect(items.find(({ metadata }) => metadata?.name === 'config-defaults').data).toEqual({
        'revision-cpu-request': '9',
      });
      expect(items.find(({ kind }) => kind === 'ScaledObject').spec.maxReplicaCount).toBe(3);
      expect(JSON.stringify(items)).not.toContain(SECRET);
    });

    test("a new Knative Service gets the cluster's default request, which no node has", async () => {
      const args = ['check', '--kubeconfig', reader, '-f', write('hello.json', JSON.stringify(hello))];
      const { findings } = JSON.parse((await stowage([...args, '--fixes', 'none', '-o', 'json'])).stdout);
      expect(findings.filter(({ status }) => status === 'new')).toMatchObject([
        { rule: 'unschedulable', workload: 'deployment/hello-00001-deployment' },
      ]);
    });

    test("a role without Knative's settings gets an answer that says so", async () => {
      const older = await tokenWith('older', ROLE?.replace(/, config-[\w-]+/g, '') ?? '');
      const { code, stderr } = await take(plane.writeKubeconfig({ token: older }));
      expect([code, stderr]).toEqual([
        0,
        expect.stringMatching(/^warning: .*config-defaults.*Knative's own defaults.*\n$/),
      ]);
    });
  });

  test('a long list is read in pages, through 429s and an expired token, with nothing but GETs', async () => {
    const gated = { schedulingGates: [{ name: 'example.com/wait' }] };
    for (let i = 0; i < 520; i++) await plane.api.create(pod(`gated-${i}`, gated));
    let [busy, expired] = [2, 1];
    const front = await startFront(plane, ({ url = '' }, response) => {
      if (url.includes('/pods') && busy-- > 0) response.writeHead(429, { 'retry-after': '0' }).end();
      else if (url.includes('continue=') && expired-- > 0) response.writeHead(410).end('{"reason":"Expired"}');
      return response.writableEnded;
    });
    const { count } = await take(plane.writeKubeconfig({}, front.url)).finally(front.close);
    expect(count('Pod')).toBe(526);
    expect(front.requests.filter((request) => request.includes('/pods?limit=500'))).toHaveLength(6);
    expect(front.requests.filter((request) => !request.startsWith('GET ') || request.includes('secrets'))).toEqual([]);
  });
});
