import type { VNode } from 'preact';
import { counted } from '../../collections/words.ts';
import { seconds } from '../seconds.ts';
import type { SimulationPageData } from '../simulation/page.ts';
import { mount } from './mount.ts';
import { Timeline } from './timeline/timeline.tsx';

function Paragraphs({ lines, style }: { lines: readonly string[]; style?: string }): VNode {
  return (
    <>
      {lines.map((line) => (
        <p key={line} class={style}>
          {line}
        </p>
      ))}
    </>
  );
}

function Table({ title, table: [headings = [], ...rows] }: Pick<SimulationPageData, 'title' | 'table'>): VNode {
  return (
    <>
      <h2>{title}</h2>
      <div class="scrolls">
        <table aria-label={title}>
          <thead>
            <tr>
              {headings.map((heading) => (
                <th key={heading}>{heading}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map((row) => (
              <tr key={row[0]}>
                {row.map((cell, column) => (
                  <td key={headings[column]}>{cell}</td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </>
  );
}

function Accounts({ accounts, more }: SimulationPageData): VNode {
  return (
    <>
      <h2>Where the time went</h2>
      {accounts.map(({ heading, parts }) => (
        <div key={heading}>
          {heading}:
          <ul>
            {parts.map(({ duration, words }) => (
              <li key={words}>
                <strong>{duration}</strong> {words}
              </li>
            ))}
          </ul>
        </div>
      ))}
      {more > 0 && <p class="faint">And {counted(more, 'lesser shortfall')}.</p>}
    </>
  );
}

function Events({ moments, leftOut }: SimulationPageData): VNode {
  return (
    <div class="scrolls">
      <table aria-label="Events">
        <tbody>
          {moments.map(({ at, text, warning }, index) => (
            <tr key={`${at} ${text}`}>
              <td class="time faint">{moments[index - 1]?.at === at ? '' : seconds(at)}</td>
              <td class={warning ? 'failed' : undefined}>{text}</td>
            </tr>
          ))}
        </tbody>
      </table>
      {leftOut > 0 && <p class="faint">{counted(leftOut, 'more event')} left out; -o json has every one.</p>}
    </div>
  );
}

function SimulationPage(data: SimulationPageData): VNode {
  const { title, setting, verdicts, warnings, notes, history, marks, podsLeftOut, accounts, notModelled } = data;
  return (
    <>
      <h1 class={data.verdict && (data.verdict.isSafe ? 'passed' : 'failed')}>{data.verdict?.sentence ?? title}</h1>
      <Paragraphs lines={data.verdict?.details ?? []} />
      <Paragraphs lines={[[...setting, ...notes].join(' ')]} style="faint" />
      <Paragraphs lines={warnings} style="failed" />
      {verdicts.map(({ passed, text }) => (
        <div key={text}>
          <strong class={passed ? 'passed' : 'failed'}>{passed ? 'ok' : 'FAILED'}</strong> {text}
        </div>
      ))}
      <h2>Timeline</h2>
      <Timeline history={history} marks={marks} />
      {podsLeftOut > 0 && (
        <p class="faint">{counted(podsLeftOut, 'quiet pod')} are counted in the plots, but have no bar.</p>
      )}
      {accounts.length > 0 && <Accounts {...data} />}
      {data.loads.map((load) => (
        <Table key={load.title} {...load} />
      ))}
      <Table title="Workloads" table={data.table} />
      <h2>Events</h2>
      <Events {...data} />
      {notModelled.length > 0 && <h2>Not modelled</h2>}
      <Paragraphs lines={notModelled.map(({ object, message }) => (object ? `${object}: ${message}` : message))} />
    </>
  );
}

mount(SimulationPage);
