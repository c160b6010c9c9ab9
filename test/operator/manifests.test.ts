import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { dump, load, loadAll } from 'js-yaml';
import { expect, test } from 'vitest';
import { version } from '../../package.json';
import { stowage } from '../support/run.ts';
import { CHART } from './installation.ts';

const GENERATED =
  '# Made from the code: `npm test -- test/operator/manifests.test.ts --update` brings it up to date.\n';

test("the chart's CRDs and RBAC rules are the program's", async () => {
  const crds = await stowage(['manifests', '--crds']);
  expect(crds.stderr).toBe('');
  await expect(GENERATED + crds.stdout).toMatchFileSnapshot(join(CHART, 'files/crds.yaml'));
  const roles = loadAll((await stowage(['manifests'])).stdout).filter((object: any) => object.rules);
  const rules = Object.fromEntries(roles.map(({ kind, rules }: any) => [kind, rules]));
  await expect(GENERATED + dump(rules, { flowLevel: 3 })).toMatchFileSnapshot(join(CHART, 'files/rules.yaml'));
});

test("the chart has the package's version", () => {
  expect(load(readFileSync(join(CHART, 'Chart.yaml'), 'utf8'))).toMatchObject({ version, appVersion: version });
});

test('without --image, manifests warns that nobody publishes one', async () => {
  expect((await stowage(['manifests'])).stderr).toMatch(/^warning: no registry holds stowage:/);
  expect(await stowage(['manifests', '--image', 'mine:1'])).toMatchObject({ code: 0, stderr: '' });
});

test.each([
  [['operator', '--webhook-url', 'http://127.0.0.1:9443'], 'https://HOST:PORT'],
  [['operator', '--webhook-url', 'https://127.0.0.1:9443/path'], 'with no path'],
  [['operator', '--certificate-lifetime', '1s'], 'from 10s'],
  [['operator', '--webhook-url', 'https://127.0.0.1:9443'], 'no kubeconfig'],
  [['manifests', '-n', 'Not_A_Name'], 'name of a namespace'],
  [['uninstall'], 'no kubeconfig'],
])('%j is a usage error', async (args, message) => {
  expect(await stowage(args)).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining(message) });
});
