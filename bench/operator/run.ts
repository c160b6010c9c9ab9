// Admission latency beside a webhook that does nothing, and memory, on a real API server. Linux only.
import { readFileSync, writeFileSync } from 'node:fs';
import { Agent, request } from 'node:https';
import { availableParallelism, loadavg } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { DAY } from '../../src/kube/time.ts';
import { issue, newAuthority } from '../../src/operator/certificates.ts';
import { columns } from '../../src/report/terminal.ts';
import { ControlPlane } from '../../test/control-plane/control-plane.ts';
import installBinaries from '../../test/control-plane/install.ts';
import { eventually, freePort, startProcess, stopProcess } from '../../test/control-plane/processes.ts';
import { ADMISSION, clientConfig, Replica } from '../../test/operator/replica.ts';
import { ROOT, stowage } from '../../test/support/run.ts';
import { populate, typicalPod } from './population.ts';

const WARM_UP = 300;
/** The operator's webhook skips this namespace, so the idle one can have it to itself. */
const IDLE_NAMESPACE = 'kube-system';

const { values } = parseArgs({
  options: { pods: { type: 'string', default: '10000' }, reviews: { type: 'string', default: '2000' } },
});

type Call = () => Promise<unknown>;
type ClientConfig = { url: string; caBundle: string };

/** The calls take turns, so that whatever else the machine does falls on both alike. */
async function compare(what: string, operator: Call, idle: Call): Promise<string[][]> {
  console.error(`timing ${what}`);
  const samples = [operator, idle].map((call) => ({ call, times: [] as number[] }));
  for (let i = -WARM_UP; i < Number(values.reviews); i++) {
    for (const { call, times } of i % 2 ? samples : samples.toReversed()) {
      const start = performance.now();
      await call();
      if (i >= 0) times.push(performance.now() - start);
    }
  }
  return [50, 99].map((percent) => {
    const [ours = 0, theirs = 0] = samples.map(
      ({ times }) => times.sort((a, b) => a - b)[Math.floor((times.length * percent) / 100)],
    );
    return [`${what}, p${percent}`, `${ours.toFixed(2)} ms`, `${theirs.toFixed(2)} ms`, (ours / theirs).toFixed(2)];
  });
}

function directCall({ url, caBundle }: ClientConfig): Call {
  const agent = new Agent({ keepAlive: true, ca: Buffer.from(caBundle, 'base64') });
  const object = typicalPod('team-0', 'probe');
  const body = JSON.stringify({ request: { uid: 'probe', namespace: 'team-0', object } });
  return () =>
    new Promise((resolve, reject) => {
      request(url, { method: 'POST', agent }, (reply) =>
        reply.statusCode === 200 ? reply.resume().on('end', resolve) : reject(new Error(`HTTP ${reply.statusCode}`)),
      )
        .on('error', reject)
        .end(body);
    });
}

async function startIdleWebhook(plane: ControlPlane): Promise<ClientConfig & { stop(): Promise<void> }> {
  const [port, authority] = await Promise.all([freePort(), newAuthority(Date.now(), DAY)]);
  const keyPair = join(plane.folder, 'idle.json');
  writeFileSync(keyPair, JSON.stringify(await issue(authority, '127.0.0.1')));
  const args = ['--import=tsx', join(ROOT, 'bench/operator/idle-webhook.ts'), String(port), keyPair];
  const child = startProcess(process.execPath, args, join(plane.folder, 'idle.log'));
  const config = { url: `https://127.0.0.1:${port}/`, caBundle: btoa(authority.cert) };
  const { webhooks, ...ours } = await plane.api.call('GET', `${ADMISSION}/mutatingwebhookconfigurations/stowage`);
  const namespaceSelector = { matchLabels: { 'kubernetes.io/metadata.name': IDLE_NAMESPACE } };
  await plane.api.call('POST', `${ADMISSION}/mutatingwebhookconfigurations`, {
    ...ours,
    metadata: { name: 'idle' },
    webhooks: [{ ...webhooks[0], clientConfig: config, namespaceSelector, failurePolicy: 'Fail' }],
  });
  await eventually('the idle webhook', () => directCall(config)().then(() => true));
  return { ...config, stop: () => stopProcess(child) };
}

function megabytes({ process: { pid } }: Replica, field: 'VmRSS' | 'VmHWM'): string {
  const [, kibibytes] = new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8')) ?? [];
  return `${Math.round((Number(kibibytes) * 1024) / 1e6)} MB`;
}

async function measure(plane: ControlPlane, operator: Replica): Promise<string[][]> {
  const create = (namespace: string): Promise<{ spec: { nodeSelector?: object } }> =>
    plane.api.create(typicalPod(namespace, 'probe'), '?dryRun=All');
  await eventually('the policies to apply', async () => (await create('team-0')).spec.nodeSelector);
  const idle = await startIdleWebhook(plane);
  const placed = async (): Promise<void> => {
    if (!(await create('team-0')).spec.nodeSelector) throw new Error('The operator missed a pod');
  };
  const rows = [
    ['', 'operator', 'idle webhook', 'ratio'],
    ...(await compare('creating a pod (dry run)', placed, () => create(IDLE_NAMESPACE))),
    ...(await compare('the review alone', directCall(await clientConfig(plane)), directCall(idle))),
    [
      `resident memory at ${await operator.metric('stowage_cached_objects{kind="Pod"}')} pods`,
      megabytes(operator, 'VmRSS'),
    ],
    ['at its peak', megabytes(operator, 'VmHWM')],
  ];
  await idle.stop();
  return rows;
}

installBinaries();
const plane = await ControlPlane.start();
try {
  await plane.kubectl(['apply', '-f', '-'], (await stowage(['manifests', '--image=unused'])).stdout);
  await eventually('the CRDs', () => plane.api.list('PlacementPolicy'));
  console.error('filling the cluster');
  await populate(plane, Number(values.pods));
  const start = performance.now();
  const operator = await Replica.start(plane, plane.kubeconfig);
  const ready = ['start to ready', `${((performance.now() - start) / 1000).toFixed(1)} s`];
  console.log(columns([...(await measure(plane, operator)), ready]).join('\n'));
  console.log(`Node ${process.version}, ${availableParallelism()} cores, load average ${loadavg()[0]?.toFixed(1)}`);
  await operator.stop();
} finally {
  await plane.stop();
}
