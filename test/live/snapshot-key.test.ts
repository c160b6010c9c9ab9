import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { hashed } from '../../src/kube/hashed.ts';
import { asList, deployment, nodes } from '../support/builders.ts';
import { ROOT, scratchFolder, stowage } from '../support/run.ts';
import { listen } from './front.ts';

const folder = scratchFolder();
const web = (value: string, image = 'web:1') =>
  deployment('web', 1, { containers: [{ name: 'main', image, env: [{ name: 'PIN', value }] }] });
const rules = [{ apiGroups: [''], resources: ['pods'], operations: ['CREATE'] }];
const LISTS: Record<string, object[]> = {
  nodes: nodes(2),
  deployments: [web('123456')],
  mutatingwebhookconfigurations: [
    {
      metadata: { name: 'istio' },
      webhooks: [{ name: 'sidecar.istio.io', rules, clientConfig: { url: 'https://mesh.example/?token=1' } }],
    },
  ],
};
const server = await listen(
  createServer(({ url = '' }, response) => {
    const items = LISTS[url.replace(/\?.*/, '').replace(/.*\//, '')] ?? [];
    if (url.includes('configmaps')) response.writeHead(404);
    const groups = [{ versions: [{ groupVersion: 'apps/v1' }, { groupVersion: 'admissionregistration.k8s.io/v1' }] }];
    response.end(JSON.stringify({ gitVersion: 'v1.34.3', groups, metadata: {}, items }));
  }),
);
afterAll(server.close);

const home = (name: string) => ({ STOWAGE_SNAPSHOT_KEY: '', XDG_CONFIG_HOME: join(folder, name) });
const [snapshot, keyFile] = [join(folder, 'cluster.json'), join(folder, 'owner/stowage/snapshot.key')];

beforeAll(async () => {
  const clusters = [{ name: 'c', cluster: { server: server.url } }];
  const config = { 'current-context': 'c', contexts: [{ name: 'c', context: { cluster: 'c' } }], clusters };
  writeFileSync(join(folder, 'kubeconfig'), JSON.stringify(config));
  const args = ['snapshot', snapshot, '--kubeconfig', join(folder, 'kubeconfig')];
  const { code, stderr } = await stowage(args, { env: home('owner') });
  expect(code, stderr).toBe(0);
});

/** Whether a second pod is made, and whether the output says that this could not be told. */
async function applying(manifest: object, env: Record<string, string>, file = snapshot) {
  const args = ['simulate', '-o', 'json', '--snapshot', file, '-f', '-'];
  const scenario = { apiVersion: 'stowage.dev/v1alpha1', kind: 'Scenario', metadata: { name: 's' }, spec: {} };
  const { workloads, notModelled } = JSON.parse(
    (await stowage(args, { input: asList([manifest, scenario]), env })).stdout,
  );
  const isUnsure = notModelled.some(({ object }: any) => object === 'deployment/web');
  return { rolls: workloads[0].created > 1, isUnsure };
}

test('nothing in the file lets its holder test a guess, and only the owner can read the key', () => {
  const text = readFileSync(snapshot, 'utf8');
  const [header] = JSON.parse(text).items;
  expect(text).toMatch(/hashed:\w{10}/);
  for (const salt of Object.values(header)) expect(text).not.toContain(hashed('123456', String(salt)));
  expect(text).not.toContain(readFileSync(keyFile, 'utf8').trim());
  expect(statSync(keyFile).mode & 0o077).toBe(0);
});

test('it holds the webhooks that may change pods, without their addresses', async () => {
  expect(readFileSync(snapshot, 'utf8')).not.toContain('mesh.example');
  const { stdout } = await stowage(['place', '-o', 'json', '--snapshot', snapshot]);
  expect(JSON.parse(stdout).notModelled).toMatchObject([{ object: 'mutatingwebhookconfiguration/istio' }]);
});

test('its owner, and whoever is given the key, sees a changed value roll out, and no other', async () => {
  const lent = { ...home('ci'), STOWAGE_SNAPSHOT_KEY: readFileSync(keyFile, 'utf8') };
  expect(await applying(web('654321'), home('owner'))).toEqual({ rolls: true, isUnsure: false });
  expect(await applying(web('123456'), lent)).toEqual({ rolls: false, isUnsure: false });
});

test('without the key nothing rolls for a hidden value, and the output says that it might', async () => {
  expect(await applying(web('123456'), home('ci'))).toEqual({ rolls: false, isUnsure: true });
  expect(await applying(web('654321'), { STOWAGE_SNAPSHOT_KEY: 'x'.repeat(32) })).toEqual({
    rolls: false,
    isUnsure: true,
  });
  expect(await applying(web('654321', 'web:2'), home('ci'))).toEqual({ rolls: true, isUnsure: false });
});

test('a version 2 snapshot, which is never recorded again, still opens with its key', async () => {
  const stored = join(ROOT, 'test/fixtures/snapshots/version-2.json');
  expect(await applying(web('123456'), {}, stored)).toEqual({ rolls: false, isUnsure: false });
});
