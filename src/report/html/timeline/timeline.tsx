import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { countOverTime } from '../../../answers/history/series.ts';
import type { History, PodHistory, WorkloadHistory } from '../../../answers/history/types.ts';
import { titleOf } from '../../simulation/names.ts';
import { Clock, type Mark } from './clock.tsx';
import { LaneRow } from './lane.tsx';
import { nodeLanes, pendingLane, timeScale } from './layout.ts';
import { Plot } from './plot.tsx';
import { PodDetail } from './pod-detail.tsx';
import { LEGEND } from './states.ts';

const MOST_PLOTS = 6;
const LANES_AT_A_TIME = 30;
const EVERY_WORKLOAD = -1;

export interface TimelineProps {
  readonly history: History;
  readonly marks: readonly Mark[];
  /** The index of the workload to show at first; all of them if absent. */
  readonly focus?: number;
}

/** Jobs and bare pods are plotted only when there is nothing else. */
function mostChanging(workloads: readonly WorkloadHistory[]): WorkloadHistory[] {
  const lasting = workloads.filter(({ wanted }) => wanted.length > 0);
  const chosen = (lasting.length > 0 ? lasting : workloads)
    .toSorted((a, b) => b.serving.length - a.serving.length)
    .slice(0, MOST_PLOTS);
  return workloads.filter((workload) => chosen.includes(workload));
}

/** A run over time: serving pods and nodes plotted, a lane for each node, a time slider, and each pod's story on a click. */
export function Timeline({ history, marks, focus = EVERY_WORKLOAD }: TimelineProps): VNode {
  const [time, setTime] = useState(history.duration);
  const [shown, setShown] = useState(focus);
  const [mostLanes, setMostLanes] = useState(LANES_AT_A_TIME);
  const [selected, setSelected] = useState<PodHistory>();
  const { scale, plotted, lanes, readyNodes, allNodes } = useMemo(() => {
    const only = history.workloads[shown];
    const pods = history.pods.filter(({ workload }) => !only || workload === shown);
    const nodeStates = history.nodes.map(({ states }) => states);
    return {
      scale: timeScale(history.duration),
      plotted: only ? [only] : mostChanging(history.workloads),
      lanes: [pendingLane(history, pods), ...nodeLanes(history, pods, mostLanes)],
      readyNodes: countOverTime(nodeStates, (state) => state === 'ready' || state === 'cordoned'),
      allNodes: countOverTime(nodeStates, (state) => state !== 'gone'),
    };
  }, [history, shown, mostLanes]);
  const now = { scale, time };
  return (
    <div class="timeline">
      <div class="controls">
        <select
          aria-label="Workload"
          value={shown}
          onChange={({ currentTarget }) => setShown(Number(currentTarget.value))}
        >
          <option value={EVERY_WORKLOAD}>Every workload</option>
          {history.workloads.map((workload, index) => (
            <option key={titleOf(workload)} value={index}>
              {titleOf(workload)}
            </option>
          ))}
        </select>
        {LEGEND.map(({ tone, words }) => (
          <span key={tone}>
            <span class={`swatch ${tone}`} />
            {words}
          </span>
        ))}
      </div>
      <Clock {...now} marks={marks} onTime={setTime} />
      <div class="rows">
        {plotted.map((workload) => (
          <Plot
            key={titleOf(workload)}
            {...now}
            title={titleOf(workload)}
            unit="serving"
            tone="good"
            series={workload.serving}
            target={workload.wanted}
          />
        ))}
        <Plot {...now} title="Nodes" unit="up" tone="busy" series={readyNodes} target={allNodes} />
        {lanes.map((lane) => (
          <LaneRow key={lane.node?.name ?? ''} {...now} lane={lane} selected={selected} onSelect={setSelected} />
        ))}
        <svg class="cursor" aria-hidden="true">
          <line x1={`${scale(time)}%`} x2={`${scale(time)}%`} y1={0} y2="100%" />
        </svg>
      </div>
      {history.nodes.length > mostLanes && (
        <p>
          These are the {mostLanes} of {history.nodes.length} nodes on which the most happens.{' '}
          <button type="button" onClick={() => setMostLanes(2 * mostLanes)}>
            Show more
          </button>
        </p>
      )}
      {selected ? (
        <PodDetail pod={selected} history={history} />
      ) : (
        <p class="faint">Click a pod for its story, and for why it was Pending.</p>
      )}
    </div>
  );
}
