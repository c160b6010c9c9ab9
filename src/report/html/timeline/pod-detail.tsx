import type { VNode } from 'preact';
import { spansOf } from '../../../answers/history/series.ts';
import type { History, PodHistory } from '../../../answers/history/types.ts';
import { seconds } from '../../seconds.ts';
import { POD_LOOKS } from './states.ts';

/** One pod's life, and why it was Pending. */
export function PodDetail({ pod, history }: { pod: PodHistory; history: History }): VNode {
  const workload = history.workloads[pod.workload];
  const life = spansOf(pod.states, history.duration).map(({ from, to, value }) => {
    const over = value === 'gone' || value === 'succeeded' || value === 'failed';
    return `${POD_LOOKS[value].words} ${over ? `at ${seconds(from)}` : `for ${seconds(to - from)}`}`;
  });
  return (
    <div class="detail" role="status">
      <p>
        <strong>{pod.name}</strong>{' '}
        <span class="faint">
          {workload?.workload} in {workload?.namespace}
          {pod.node && `, on ${pod.node}`}
        </span>
      </p>
      <p>
        From {seconds(pod.states[0]?.at ?? 0)}: {life.join('; ')}.
      </p>
      {pod.refusals.map(({ at, value }) => (
        <p key={at}>
          <strong>Why it was Pending at {seconds(at)}:</strong> {history.refusals[value]?.cause}
          <br />
          <span class="faint">{history.refusals[value]?.message}</span>
        </p>
      ))}
    </div>
  );
}
