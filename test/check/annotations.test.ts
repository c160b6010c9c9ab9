import { expect, test } from 'vitest';
import { deployment } from '../support/builders.ts';
import { findingsOf } from './support.ts';

const annotated = (annotations: object) => ({ metadata: { annotations } });
const onPods = (annotations: object) => ({ spec: { template: annotated(annotations) } });
const flawsOf = (patch: object) =>
  findingsOf([deployment('web', 2, {}, patch)], [], { runs: 1, fixes: 'warnings', rules: ['ineffective-constraint'] });

test.each([
  ['has not read', onPods({ 'karpenter.sh/do-not-evict': 'true' })],
  ['takes only "true" or a duration', onPods({ 'karpenter.sh/do-not-disrupt': 'yes' })],
  ['belongs in the pod template', annotated({ 'karpenter.sh/do-not-disrupt': 'true' })],
])('an annotation that does not hold Karpenter back is found and mended: %s', (why, patch) => {
  const [finding] = flawsOf(patch);
  expect(finding?.explanation).toContain(why);
  expect(finding?.fixes[0]?.title).toBe('annotate its pods karpenter.sh/do-not-disrupt: "true"');
});

test('a duration is understood', () => {
  expect(flawsOf(onPods({ 'karpenter.sh/do-not-disrupt': '30m' }))).toEqual([]);
});
