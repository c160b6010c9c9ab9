import { describe, expect, test } from 'vitest';
import { pick } from '../../src/collections/random.ts';
import { DONE, wakeAt } from '../../src/control/reconciler.ts';
import { kindOf } from '../../src/kube/kinds.ts';
import { keyOf } from '../../src/kube/objects.ts';
import { policyReconcilers } from '../../src/policies/index.ts';
import { undoAll } from '../../src/policies/undo.ts';
import { policyContextOf } from '../../src/simulator/operator.ts';
import type { Controller, Fault, World } from '../../src/simulator/world.ts';
import { patched } from '../support/builders.ts';
import { CASES, type Case } from './cases.ts';
import { marksIn, play } from './support.ts';

const FAULTS: Fault[] = ['conflict', 'lost-reply', 'crash-before', 'crash-after'];
const OURS = new Set(policyReconcilers.map(({ name }) => name));
const RESTART_TIME = 7000;
/** Before, during and after each capability's work. */
const MOMENTS = [20, 21, 30, 31, 40, 41, 45, 46, 47, 50, 51, 60, 61, 65, 71, 90, 100, 101, 150].map(
  (seconds) => `${seconds}s`,
);

/**
 * Gives the operator's nth write the fate that `faultAt` picks. A crash loses the work queues, as a killed process
 * does: the next leader knows only what its first list triggers. The other replica goes on serving the webhooks.
 */
function withFaults(faultAt: (write: number) => Fault | undefined) {
  return (world: World) => {
    const wiring = world.wiring as any;
    const controllers: Controller[] = wiring.controllers;
    let [writes, downUntil, alarm] = [0, 0, ''];
    const restart = () => {
      [downUntil, alarm] = [0, ''];
      for (const after of world.view.all()) {
        const change = { kind: kindOf(after), key: keyOf(after), before: undefined, after };
        for (const controller of controllers.filter(({ name }) => OURS.has(name)))
          for (const trigger of controller.triggers.filter(({ kind }) => kind === change.kind))
            for (const key of trigger.keys(change, world.view)) world.wake(controller, key);
      }
    };
    for (const [position, controller] of controllers.entries()) {
      if (!OURS.has(controller.name)) continue;
      controllers[position] = {
        ...controller,
        *reconcile(key, context) {
          if (downUntil === 0) return yield* controller.reconcile(key, context);
          alarm ||= `${position} ${key}`;
          if (alarm !== `${position} ${key}`) return DONE;
          if (world.now < downUntil) return wakeAt(downUntil);
          restart();
          return DONE;
        },
      };
    }
    world.faults = (_, controller) => {
      const fault = OURS.has(controller) ? faultAt(writes++) : undefined;
      if (fault?.startsWith('crash')) downUntil = world.now + RESTART_TIME;
      return fault;
    };
    const { webhook } = wiring;
    wiring.webhook = {
      ...webhook,
      *admitEviction(...request: unknown[]) {
        const run = webhook.admitEviction(...request);
        let step = run.next();
        while (!step.done) {
          const fault = step.value.verb === 'event' ? undefined : faultAt(writes++);
          const isLost = fault === 'conflict' || fault === 'crash-before';
          const reply = isLost ? { ok: false, code: 409 } : yield step.value;
          world.touch();
          step = run.next(fault && !isLost ? { ok: false, code: 504 } : reply);
        }
        return step.value;
      },
    };
  };
}

function playCase(
  { subject, objects, scenario }: Case,
  more: object[],
  observe?: (world: World) => void,
  until = '10m',
) {
  const steps = [{ at: '20s', apply: subject }, ...(scenario?.steps ?? []), ...more];
  return play(objects, { ...scenario, steps, until }, observe);
}

function* idle() {
  yield* [];
  return DONE;
}

function deletion({ subject }: Case, at: string) {
  return [{ at, delete: `${subject.kind.toLowerCase()}/p` }];
}

function eachFaultAtEachWrite(run: (observe: (world: World) => void) => void) {
  let total = 0;
  run(
    withFaults(() => {
      total++;
      return undefined;
    }),
  );
  expect(total).toBeGreaterThan(2);
  for (let target = 0; target < total; target++)
    for (const fault of FAULTS) run(withFaults((write) => (write === target ? fault : undefined)));
}

describe.each(Object.entries(CASES))('%s', (_, scenario) => {
  const expectUndone = (run: ReturnType<typeof play>) => {
    expect(marksIn(run.objects)).toEqual([]);
    scenario.unharmed(run);
  };

  test('does its work whichever write fails, and however', () => {
    eachFaultAtEachWrite((observe) => {
      const run = playCase(scenario, [], observe);
      scenario.worked(run);
      scenario.unharmed(run);
    });
  });

  test.each(['45s', '5m'])('is undone by a deletion after %s, whichever write fails', (at) => {
    eachFaultAtEachWrite((observe) => expectUndone(playCase(scenario, deletion(scenario, at), observe)));
  });

  test('is undone by a deletion at any moment, while a third of the writes fail', () => {
    for (const [seed, at] of MOMENTS.entries()) {
      expectUndone(playCase(scenario, deletion(scenario, at)));
      const faultAt = (write: number) => pick([...FAULTS, ...Array(8).fill(undefined)], seed, String(write));
      expectUndone(playCase(scenario, deletion(scenario, at), withFaults(faultAt)));
    }
  });

  test('is undone by uninstall at any moment, with the operator gone and the policy still there', () => {
    for (const at of MOMENTS) {
      const left: unknown[] = [];
      const run = playCase(
        scenario,
        [{ at, apply: { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'stop' } } }],
        (world) => {
          world.observers.push({
            changed({ key }) {
              if (key !== 'default/stop') return;
              const wiring = world.wiring as any;
              wiring.webhook = undefined;
              for (const [position, controller] of wiring.controllers.entries())
                if (OURS.has(controller.name)) wiring.controllers[position] = { ...controller, reconcile: idle };
              left.push(...world.perform(undoAll({ ...policyContextOf(world), view: world.view.fork() })));
            },
          });
        },
      );
      expect(left).toEqual([]);
      expectUndone(run);
    }
  });

  test('in Audit mode reports, and changes nothing', () => {
    const audit = { ...scenario, subject: patched(scenario.subject, { spec: { mode: 'Audit' } }) };
    const written = new Set<string>();
    const run = playCase(audit, [], (world) => {
      world.faults = ({ verb }, controller) => void (OURS.has(controller) && written.add(verb));
    });
    expect([...written]).toEqual(['updateStatus']);
    expect(JSON.stringify(run.status('p'))).toMatch(/would/i);
    const without = playCase(audit, deletion(scenario, '20s'));
    const outcome = ({ workloads, all }: typeof run) => [workloads, all('Pod').map(({ spec }) => spec)];
    expect(outcome(run)).toEqual(outcome(without));
  });
});
