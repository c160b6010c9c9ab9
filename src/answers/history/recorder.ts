import { countOf, groupBy, unique } from '../../collections/lists.ts';
import { shouldRunOn } from '../../control/daemon-sets.ts';
import type { Change, View } from '../../control/view.ts';
import { workloadName } from '../../control/workloads.ts';
import type { Identity } from '../../kube/identity.ts';
import type { Inputs } from '../../kube/inputs.ts';
import { isKind } from '../../kube/kinds.ts';
import { identityOf, keyFor } from '../../kube/objects.ts';
import { templateOf } from '../../kube/pods.ts';
import { podRequests } from '../../kube/requests.ts';
import type { KubeObject, Node } from '../../kube/types/index.ts';
import { HEADROOM_LABEL } from '../../policies/marks.ts';
import { LOADS } from '../../simulator/autoscaling/load.ts';
import type { Lives } from '../../simulator/recording/lives.ts';
import { extend } from '../../simulator/recording/states.ts';
import type { Observer, World } from '../../simulator/world.ts';
import { controlsPods, isReplicated, wantedReplicas, workloadsIn } from '../../workloads/index.ts';
import { type SimulateOptions, type Simulation, simulate } from '../simulate.ts';
import { countOverTime } from './series.ts';
import type { History, WorkloadHistory } from './types.ts';

/** A daemon's status lags behind its nodes between rollouts, so the nodes that should run it are counted. */
function wantedBy(view: View, object: KubeObject): number | undefined {
  if (isKind(object, 'DaemonSet')) return countOf(view.list('Node'), (node) => shouldRunOn(object, node));
  return isReplicated(object) && controlsPods(object) ? wantedReplicas(object) : undefined;
}

/** Keeps how many pods each workload wanted over time, and its load. What became of the pods is in `Lives`. */
class DemandRecorder implements Observer {
  private readonly workloads = new Map<Identity, Omit<WorkloadHistory, 'serving'>>();

  constructor(
    private readonly world: World,
    private readonly lives: Lives,
  ) {
    world.observers.push(this);
    for (const workload of workloadsIn(world.view)) this.noteWanted(workload, false);
  }

  /** Of the workloads that the run reports. */
  history({ workloads: summaries }: Simulation): History {
    const reported = new Set(summaries.map(({ namespace, workload }) => keyFor(namespace, workload)));
    const lives = groupBy(this.lives.pods, ({ owner }) => owner);
    const identities = unique([...this.workloads.keys(), ...lives.keys()]).filter((identity) => {
      const { namespace, workload } = workloadName(identity);
      return reported.has(keyFor(namespace, workload));
    });
    const indexes = new Map(identities.map((identity, index) => [identity, index]));
    const pods = this.lives.pods.flatMap(({ name, owner, states, node }) => {
      const workload = indexes.get(owner);
      return workload === undefined ? [] : { name, workload, states, refusals: [], node };
    });
    const workloads = identities.map((identity) => ({
      ...this.entryFor(identity),
      serving: countOverTime(lives.get(identity)?.map(({ states }) => states) ?? [], (state) => state === 'serving'),
    }));
    return { duration: this.lives.seconds, nodes: [...this.lives.nodes.values()], pods, workloads, refusals: [] };
  }

  changed({ kind, before, after }: Change): void {
    if (kind === 'Node') {
      for (const set of this.world.view.list('DaemonSet')) {
        const runsOn = (node?: KubeObject): boolean => node !== undefined && shouldRunOn(set, node as Node);
        if (runsOn(before) !== runsOn(after)) this.noteWanted(set, false);
      }
    } else if (kind !== 'Pod') this.noteWanted((after ?? before) as KubeObject, !after);
  }

  event(object: KubeObject, reason: string): void {
    if (reason === 'LoadChanged') this.noteLoad(object);
  }

  private entryFor(identity: Identity): Omit<WorkloadHistory, 'serving'> {
    const entry = this.workloads.get(identity) ?? { ...workloadName(identity), wanted: [] };
    this.workloads.set(identity, entry);
    return entry;
  }

  private noteWanted(object: KubeObject, gone: boolean): void {
    const wanted = wantedBy(this.world.view, object);
    if (wanted === undefined) return;
    const workload = this.entryFor(identityOf(object));
    if (object.metadata.labels?.[HEADROOM_LABEL]) workload.placeholder = true;
    else extend(workload.wanted, this.lives.seconds, gone ? 0 : wanted);
  }

  private noteLoad(object: KubeObject): void {
    const total = this.world.memory(LOADS).get(identityOf(object));
    const template = templateOf(object);
    if (total === undefined || !template) return;
    const workload = this.entryFor(identityOf(object));
    workload.load ??= { total: [], request: podRequests(template.spec).get('cpu') ?? 0 };
    extend(workload.load.total, this.lives.seconds, total);
  }
}

/** Plays the input's Scenario, and keeps what a timeline is drawn from. For a page, add `withRefusals`. */
export function simulateWithHistory(
  inputs: Inputs,
  options: Omit<SimulateOptions, 'observe'> = {},
): { simulation: Simulation; history: History } {
  let recorder: DemandRecorder | undefined;
  const observe = (world: World, lives: Lives): void => {
    recorder = new DemandRecorder(world, lives);
  };
  const simulation = simulate(inputs, { ...options, observe });
  return { simulation, history: (recorder as DemandRecorder).history(simulation) };
}
