import { readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test, vi } from 'vitest';
import { readInputs } from '../../src/cli/inputs.ts';
import { referenceTo } from '../../src/kube/objects.ts';
import { pathFor } from '../control-plane/api.ts';
import { ControlPlane } from '../control-plane/control-plane.ts';
import { describeReal } from '../control-plane/describe-real.ts';
import { binariesFolder, binary } from '../control-plane/install.ts';
import { asList, node } from '../support/builders.ts';
import { ROOT, run, scratchFolder } from '../support/run.ts';
import { folderWith, readText, WEB } from './read.ts';
import { CASES } from './refusals.ts';

describeReal('beside a real API server', () => {
  let plane: ControlPlane;
  beforeAll(async () => {
    plane = await ControlPlane.start();
  });
  afterAll(() => plane.stop());

  test.each(CASES)('it agrees on $name', async ({ object, field }) => {
    const collection = pathFor(object.kind, 'default').replace('autoscaling/v2', object.apiVersion);
    const creation = plane.api.call('POST', `${collection}?dryRun=All&fieldValidation=Strict`, object);
    if (field) await expect(creation).rejects.toThrow(/^(400|422)/);
    else await expect(creation).resolves.toMatchObject({ kind: object.kind });
  });

  test('the committed table of fields is that of its OpenAPI document', async () => {
    const input = JSON.stringify(await plane.api.call('GET', '/openapi/v2'));
    const { stdout } = await run(process.execPath, ['--import', 'tsx', 'scripts/openapi.ts'], { input });
    expect(stdout).toBe(readFileSync(join(ROOT, 'src/manifests/validating/api.generated.json'), 'utf8'));
  });

  test('kubectl get output is read, as manifests and as a snapshot', async () => {
    const good = CASES.filter(({ field }) => !field).map(({ object }, i) => ({
      ...object,
      metadata: { ...object.metadata, name: `good${i}` },
    }));
    // Quotas and limit ranges would refuse the pods among them.
    const sorted = good.toSorted((a, b) => Number(b.kind === 'Pod') - Number(a.kind === 'Pod'));
    expect(await plane.kubectl(['apply', '--validate=false', '-f', '-'], asList(sorted))).toMatchObject({ code: 0 });
    const kinds = 'all,nodes,namespaces,pdb,pvc,quota,limits,pc,sc,sa,cm,events,leases,flowschemas';
    for (const format of ['json', 'yaml']) {
      const { stdout } = await plane.kubectl(['get', kinds, '-A', '--show-managed-fields', '-o', format]);
      for (const existing of [false, true]) {
        const { objects, problems, warnings } = await readText(stdout, { existing });
        expect([...problems, ...warnings]).toEqual([]);
        expect(objects.filter(({ metadata }) => metadata.name.startsWith('good'))).toHaveLength(good.length);
      }
    }
  });

  test("a kubeconfig means live, gives objects its context's namespace, and takes --snapshot on top", async () => {
    await plane.api.create(node('real'));
    const kubeconfig = plane.writeKubeconfig(JSON.parse(readFileSync(plane.kubeconfig, 'utf8')).users[0].user);
    await run(binary('kubectl'), [
      '--kubeconfig',
      kubeconfig,
      'config',
      'set-context',
      '--current',
      '--namespace=shop',
    ]);
    const folder = folderWith({ 'web.yaml': WEB, 'more.json': asList([node('imagined')]) });
    const { inputs, scope } = await readInputs({
      kubeconfig,
      filename: [join(folder, 'web.yaml')],
      snapshot: [join(folder, 'more.json')],
    });
    expect(inputs.existing.map(referenceTo)).toEqual(expect.arrayContaining(['node/real', 'node/imagined']));
    expect([inputs.applied[0].metadata.namespace, inputs.serverVersion, scope]).toEqual([
      'shop',
      expect.stringContaining('1.34'),
      {},
    ]);
  });
});

describeReal('with the real tools', () => {
  afterEach(() => vi.unstubAllEnvs());
  const overlay = { 'web.yaml': WEB, 'kustomization.yaml': 'namespace: shop\nresources: [web.yaml]\n' };

  test('-k builds a kustomization, and passes its failure on', async () => {
    vi.stubEnv('PATH', binariesFolder + delimiter + process.env.PATH);
    const { inputs } = await readInputs({ kustomize: [folderWith(overlay)] });
    expect(inputs.applied).toMatchObject([{ metadata: { name: 'web', namespace: 'shop' } }]);
    const broken = folderWith({ 'kustomization.yaml': 'resources: [absent.yaml]\n' });
    await expect(readInputs({ kustomize: [broken] })).rejects.toThrow('there is no file or folder absent.yaml');
  });

  test("Helm's own starter chart is read once rendered, and its templates alone are refused", async () => {
    const chart = join(scratchFolder(), 'shop');
    await run(binary('helm'), ['create', chart]);
    const { objects, notModelled, problems } = await readText(
      (await run(binary('helm'), ['template', 'a', chart])).stdout,
    );
    expect([objects.map(referenceTo), problems]).toEqual([
      ['serviceaccount/a-shop', 'service/a-shop', 'deployment/a-shop'],
      [],
    ]);
    expect(notModelled).toMatchObject([{ object: 'pod/a-shop-test-connection' }]);
    const refusal = await readInputs({ filename: [join(chart, 'templates')], recursive: true }).catch((error) => error);
    expect(refusal.problems.length).toBeGreaterThan(3);
    for (const { message } of refusal.problems) expect(message).toContain('unrendered Helm template');
  });
});
