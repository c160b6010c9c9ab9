import { delimiter } from 'node:path';
import { expect, test } from 'vitest';
import { describeReal } from '../control-plane/describe-real.ts';
import { binariesFolder } from '../control-plane/install.ts';
import { stowage } from '../support/run.ts';
import { folderWith, STUCK, TWO_RULES, yamlOf } from './check.ts';

describeReal('SARIF of a kustomization', () => {
  test('points at the file in which the object is written', async () => {
    const cwd = folderWith({ 'prod/kustomization.yml': 'resources: [web.yaml]\n', 'prod/web.yaml': yamlOf([STUCK]) });
    const env = { PATH: binariesFolder + delimiter + process.env.PATH };
    const { stdout } = await stowage(['check', '-k', 'prod', '-o', 'sarif', ...TWO_RULES], { cwd, env });
    expect(JSON.parse(stdout).runs[0].results[0].locations[0].physicalLocation).toEqual({
      artifactLocation: { uri: 'prod/web.yaml', uriBaseId: '%SRCROOT%' },
      region: { startLine: 1 },
    });
  });
});
