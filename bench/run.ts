// Runs the benchmarks named on the command line, or all. docs/performance.md has the figures.
import { availableParallelism, cpus, loadavg } from 'node:os';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import type { KubeObject } from '../src/kube/types/index.ts';
import installBinaries from '../test/control-plane/install.ts';
import { ROOT } from '../test/support/run.ts';
import { argoCd, charts, growth, largeProduction, production } from './everyday.ts';
import { busyHour, fullSizePods, oneChange, runningCluster, varied } from './inputs.ts';
import { realSchedulerPace } from './kube-scheduler.ts';
import { folder, measureNode, measureStowage, report, saved, times, writeList } from './measure.ts';
import { workload } from './workload.mjs';

function bundled(script: string): string {
  const outfile = join(folder, `${script}.mjs`);
  const external = ['@kubernetes/client-node'];
  const banner = { js: "import { createRequire as shim } from 'node:module'; const require = shim(import.meta.url);" };
  buildSync({
    entryPoints: [join(ROOT, 'bench', `${script}.ts`)],
    outfile,
    bundle: true,
    platform: 'node',
    format: 'esm',
    external,
    banner,
  });
  return outfile;
}

/** The real scheduler gets every node, and the first `sample` pods. */
async function place(name: string, objects: readonly KubeObject[], nodes: number, sample: number): Promise<void> {
  const file = saved('pods', objects);
  const ours = measureStowage('place', '-o', 'json', '-f', file);
  const floor = measureNode(bundled('parse-only'), file);
  const pace = await realSchedulerPace(objects.slice(0, nodes + sample));
  const speed = `${Math.round((objects.length - nodes) / ours.seconds / pace)} times the speed of kube-scheduler (${Math.round(pace)} pods/s over ${sample} pods)`;
  report(`place, ${name}`, ours, speed, times(ours, floor, 'parsing alone'));
}

const BENCHMARKS: Readonly<Record<string, () => unknown>> = {
  production,
  'production-large': largeProduction,
  shapes: growth,
  'check-argo': argoCd,
  charts,
  place: () => place('pods 1000 30000', [...workload('pods', 1000, 30_000)], 1000, 30_000),
  'place-large': () => place('pods 5000 150000', [...workload('pods', 5000, 150_000)], 5000, 5000),
  'place-varied': () => place('varied pods 1000 30000', [...varied('pods', 1000, 30_000)], 1000, 5000),
  'check-varied': () =>
    report(
      'check, varied deployments 500 5000',
      measureStowage('check', '-f', saved('deployments', varied('deployments', 500, 5000))),
    ),
  'check-large'(): void {
    const place = measureStowage('place', '-o', 'json', '-f', saved('pods', workload('pods', 5000, 150_000)));
    const ours = measureStowage('check', '-f', saved('deployments', workload('deployments', 5000, 150_000)));
    report('check, deployments 5000 150000', ours, times(ours, place, 'place at that size'));
  },
  snapshot(): void {
    const snapshot = saved('snapshot', runningCluster(5000, 150_000));
    const load = measureNode(bundled('load-only'), snapshot);
    const change = measureStowage('check', '--snapshot', snapshot, '-f', saved('change', [oneChange()]));
    report('check --snapshot of 150,000 pods, -f one Deployment', change, times(change, load, 'loading it'));
    const explain = measureStowage('explain', 'deployment/app6', '--snapshot', snapshot);
    report('explain on that snapshot', explain, times(explain, load, 'loading it'));
  },
  simulate(): void {
    const ours = measureStowage('simulate', '-f', saved('hour', busyHour()));
    report(
      'simulate, one hour of 100 nodes and 3,000 pods',
      ours,
      `${Math.round(3600 / ours.seconds)} times real time`,
    );
  },
  gigabyte(): void {
    const file = join(folder, 'gigabyte.json');
    const bytes = writeList(file, fullSizePods(100_000), 4);
    report(
      `loading ${(bytes / 1e9).toFixed(2)} GB of full-size pods, with the default heap`,
      measureNode(bundled('load-only'), file),
    );
  },
};

const wanted = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(BENCHMARKS);
const unknown = wanted.find((name) => !Object.hasOwn(BENCHMARKS, name));
if (unknown) throw new Error(`There is no benchmark ${unknown}. There are: ${Object.keys(BENCHMARKS).join(', ')}`);
installBinaries();
console.log(
  `${availableParallelism()} cores of ${cpus()[0]?.model}, Node.js ${process.version}, load ${loadavg()[0]?.toFixed(1)}`,
);
for (const name of wanted) await BENCHMARKS[name]?.();
