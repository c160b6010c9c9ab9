import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { check } from '../../src/answers/check.ts';
import { deployRuns } from '../../src/drills/staging/runs.ts';
import { SharedPlay } from '../../src/drills/staging/shared.ts';
import { deploy } from '../../src/simulator/deploy.ts';
import { deployment, node } from '../support/builders.ts';
import { inputsOf } from '../support/inputs.ts';
import { app, cluster, upTo } from './random-clusters.ts';

const running = (objects: any[]) => deploy(inputsOf(objects)).world.view.all();

test('sharing trials among the runs gives the report, with its fixes, that playing every one gives', () => {
  const share = SharedPlay.prototype.of;
  const spy = vi.spyOn(SharedPlay.prototype, 'of');
  onTestFinished(() => spy.mockRestore());
  const played = { all: 0, shared: 0 };
  let fixes = 0;
  const counted = (way: keyof typeof played, play: () => any) => () => {
    played[way]++;
    return play();
  };
  const property = fc.property(cluster, fc.option(app, { freq: 2 }), upTo(99), (objects, change, seed) => {
    const applied = change ? [change.make('newcomer', change.replicas, { cpu: `${change.cpu}00m` })] : [];
    const inputs = inputsOf(applied, running(objects));
    spy.mockImplementation((_order, _premise, play) => counted('all', play)());
    const unreduced = check(inputs, { seed, runs: 3 });
    spy.mockImplementation(function (this: SharedPlay, order, premise, play) {
      return share.call(this, order, premise, counted('shared', play));
    });
    expect(JSON.stringify(check(inputs, { seed, runs: 3 }))).toBe(JSON.stringify(unreduced));
    fixes += unreduced.findings.flatMap((finding) => finding.fixes).length;
  });
  fc.assert(property, { seed: 15, numRuns: 6 });
  expect(played.all - played.shared).toBeGreaterThan(50);
  expect(fixes).toBeGreaterThan(5);
});

test('runs share a trial until they break a tie differently', () => {
  const existing = running([node('n0'), deployment('web', 1)]);
  const places = (spare: any[]) => {
    const runs = deployRuns(inputsOf([], [...existing, ...spare]), { seed: 1 });
    const worlds = new Set(runs.map((run) => run.play([{ drain: 'n0' }]).world));
    return [...worlds].map(({ view }) => view.list('Pod')[0].spec.nodeName).sort();
  };
  expect(places([node('n1')])).toEqual(['n1']);
  expect(places([node('n1'), node('n2')])).toEqual(['n1', 'n2']);
});
