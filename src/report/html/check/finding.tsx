import type { VNode } from 'preact';
import type { PageFinding } from '../../ci/html.ts';
import { Timeline } from '../timeline/timeline.tsx';

const DIFF_STYLES: Readonly<Record<string, string>> = { '+': 'passed', '-': 'failed' };

function Fixes({ fixes: [best, ...others], diff }: PageFinding): VNode {
  return (
    <div>
      <p>{best}</p>
      {diff.length > 0 && (
        <pre class="diff">
          {diff.map((line, index) => (
            <div key={index} class={DIFF_STYLES[line.charAt(0)] ?? 'faint'}>
              {line}
            </div>
          ))}
        </pre>
      )}
      {others.map((sentence) => (
        <p key={sentence} class="faint">
          {sentence}
        </p>
      ))}
    </div>
  );
}

function Replayed({ replay, events, scenario }: PageFinding): VNode {
  return (
    <>
      {replay && <Timeline {...replay} />}
      {!replay && events.length > 0 && <p class="faint">This page has no room for its timeline.</p>}
      {replay?.partial && <p class="faint">Only the pods and nodes on which the most happens are drawn.</p>}
      <details>
        <summary>Replay it: save this Scenario, and give it to stowage simulate with the same input</summary>
        <pre class="scenario">{scenario}</pre>
      </details>
    </>
  );
}

export function FindingDetail({ finding }: { finding: PageFinding }): VNode {
  const { severity, status, headline, rule, place, explanation, events, fixes } = finding;
  return (
    <section class="finding" aria-label="Finding">
      <h2>
        <span class={`chip ${severity}`}>{severity}</span> {headline}{' '}
        <small>{[place, rule, status].filter(Boolean).join(' · ')}</small>
      </h2>
      <div class="columns">
        <div>
          <p>{explanation}</p>
          {events.length > 0 && (
            <pre class="events">
              {events.map((line, index) => (
                <div key={index}>{line}</div>
              ))}
            </pre>
          )}
        </div>
        {fixes.length > 0 && <Fixes {...finding} />}
      </div>
      <Replayed {...finding} />
    </section>
  );
}
