import { brief, findingsOf } from './support.ts';

export const object = (apiVersion, kind, name, rest = {}) => ({ apiVersion, kind, metadata: { name }, ...rest });
export const service = (name, selector, spec = {}) => object('v1', 'Service', name, { spec: { selector, ...spec } });
export const relabelled = (labels) => ({ spec: { template: { metadata: { labels } } } });
export const running = (image, more = {}) => ({ containers: [{ name: 'main', image, ...more }] });

/** The findings of one rule, and the first fix of the first of them. */
export function judged(rule, applied, existing = []) {
  const findings = findingsOf(applied, existing, { rules: [rule], runs: 1, fixes: 'warnings' });
  return { found: brief(findings), fix: findings[0]?.fixes[0]?.title, finding: findings[0] };
}
export const found = (rule, applied, existing = []) => brief(findingsOf(applied, existing, { rules: [rule], runs: 1 }));
