// The commands that people run every day, with default flags.

import { copyFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { binary } from '../test/control-plane/install.ts';
import { hasPublishedManifests, PUBLISHED_MANIFESTS, ROOT } from '../test/support/run.ts';
import { multiplied } from './copies.ts';
import { folder, measure, measureStowage, report, saved, times } from './measure.ts';
import { shapes } from './shapes.mjs';

const SNAPSHOT = join(ROOT, 'bench/production.json.gz');
const PRODUCTION = ['--snapshot', SNAPSHOT];
const CHARTS = process.env.STOWAGE_BENCH_CHARTS ?? join(ROOT, '../shared/charts');
const SMALL_SIZES = { replicas: 90, completions: 1000, services: 15, mixed: 15 } as const;

export function production(): void {
  const place = measureStowage('place', ...PRODUCTION);
  // Without the flag, kubectl refuses this drain before it starts, and there would be nothing to time.
  const drain = 'simulate drain ip-10-0-1-59.ec2.internal --delete-emptydir-data';
  for (const command of ['check', drain, 'explain deployment/arm-big -n batch']) {
    const ours = measureStowage(...command.split(' '), ...PRODUCTION);
    report(`${command}, production`, ours, times(ours, place, 'place'));
  }
}

export function largeProduction(): void {
  const file = join(folder, 'production-30.json');
  writeFileSync(file, JSON.stringify(multiplied(SNAPSHOT, 30)));
  const ours = measureStowage('check', '--snapshot', file);
  report('check, production 30 times over', ours, times(ours, measureStowage('place', '--snapshot', file), 'place'));
}

export function growth(): void {
  for (const [shape, size] of Object.entries(SMALL_SIZES)) {
    const check = (n: number): ReturnType<typeof measure> =>
      measureStowage('check', '-f', saved(shape, shapes[shape as keyof typeof shapes](n)));
    const [small, large] = [check(size), check(size * 10)];
    const memory = `${((large.megabytes ?? 0) / (small.megabytes ?? 0)).toFixed(1)} times its memory`;
    report(`check, ${shape} ${size * 10}`, large, times(large, small, `${shape} ${size}`), memory);
  }
}

export function argoCd(): void {
  if (!hasPublishedManifests)
    throw new Error("Set STOWAGE_TEST_MANIFESTS to a folder that holds Argo CD's HA install as argo-cd-ha.yaml");
  copyFileSync(join(PUBLISHED_MANIFESTS, 'argo-cd-ha.yaml'), join(folder, 'argo.yaml'));
  writeFileSync(join(folder, 'kustomization.yaml'), 'resources: [argo.yaml]\n');
  const ours = measureStowage('check', '--nodes', '3', '-f', join(folder, 'argo.yaml'));
  const kustomize = measure(binary('kubectl'), ['kustomize', folder]);
  report('check --nodes 3, argo-cd-ha.yaml', ours, times(ours, kustomize, 'kubectl kustomize'));
}

export function charts(): void {
  const ratios = readdirSync(CHARTS)
    .filter((name) => name.endsWith('.yaml'))
    .map((name) => {
      const seconds = (command: string): number =>
        measure(process.execPath, [join(ROOT, 'dist/stowage.js'), command, '-f', join(CHARTS, name)], 1).seconds;
      return { name, ratio: seconds('check') / seconds('place') };
    })
    .sort((a, b) => b.ratio - a.ratio);
  const median = ratios[Math.floor(ratios.length / 2)]?.ratio.toFixed(1);
  const worst = ratios.slice(0, 5).map(({ name, ratio }) => `${name} ${ratio.toFixed(1)}`);
  console.log(`check, ${ratios.length} charts: a median of ${median} times place; at worst ${worst.join(', ')}`);
}
