import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { counted } from '../../collections/words.ts';
import type { CheckPageData, PageFinding } from '../ci/html.ts';
import { Grid } from './check/grid.tsx';
import { mount } from './mount.ts';

function CheckPage({ tally, failing, setting, drills, rows, leftOut, notModelled }: CheckPageData): VNode {
  const [opened, setOpened] = useState<PageFinding | undefined>(
    rows[0]?.findings.find(({ severity, status }) => severity === 'error' && status !== 'existing'),
  );
  const [filter, setFilter] = useState('');
  const matching = rows.filter(({ namespace, workload, findings }) =>
    [`${namespace}/${workload}`, ...findings.flatMap(({ rule, severity }) => [rule, severity])].some((text) =>
      text.toLowerCase().includes(filter.trim().toLowerCase()),
    ),
  );
  return (
    <>
      <header>
        <div>
          <h1>Stowage check</h1>
          <p>
            <strong class={failing ? 'failed' : 'passed'}>{tally}</strong>
          </p>
          <p class="faint">Click a finding to open it. {setting}</p>
        </div>
        <input
          type="search"
          aria-label="Filter"
          placeholder="Workload, rule or severity"
          onInput={({ currentTarget }) => setFilter(currentTarget.value)}
        />
      </header>
      <Grid drills={drills} rows={matching} opened={opened} onOpen={setOpened} />
      {leftOut.rows > 0 && (
        <p class="faint">
          Left out: {counted(leftOut.rows, 'more workload')}, with {counted(leftOut.findings, 'finding')}. -o json has
          them all.
        </p>
      )}
      {notModelled.length > 0 && <h2>Not modelled</h2>}
      {notModelled.map((sentence) => (
        <p key={sentence}>{sentence}</p>
      ))}
    </>
  );
}

mount(CheckPage);
