import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { counted } from '../../collections/words.ts';
import type { CheckPageData, PageFinding } from '../ci/html.ts';
import { Grid } from './check/grid.tsx';
import { mount } from './mount.ts';

function Sentences({ title, sentences }: { title: string; sentences: readonly string[] }): VNode {
  return (
    <>
      {sentences.length > 0 && <h2>{title}</h2>}
      {sentences.map((sentence) => (
        <p key={sentence}>{sentence}</p>
      ))}
    </>
  );
}

function CheckPage({
  tally,
  tone,
  input,
  setting,
  drills,
  rows,
  leftOut,
  notJudged,
  notModelled,
}: CheckPageData): VNode {
  const [opened, setOpened] = useState<PageFinding>();
  const [filter, setFilter] = useState('');
  const matching = rows.filter(({ environment = '', namespace, workload, findings }) =>
    [`${namespace}/${workload}`, environment, ...findings.flatMap(({ rule, severity }) => [rule, severity])].some(
      (text) => text.toLowerCase().includes(filter.trim().toLowerCase()),
    ),
  );
  return (
    <>
      <header>
        <div>
          <h1>Stowage check</h1>
          <p>
            <strong class={tone}>{tally}</strong>
          </p>
          <p class="faint">
            Input: {input}. {setting}
          </p>
          <p class="faint">
            Click a finding to open it. ✓ passed, ? not judged, and an empty cell is a drill that does not concern the
            workload.
          </p>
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
      <Sentences title="Not judged" sentences={notJudged} />
      <Sentences title="Not modelled" sentences={notModelled} />
    </>
  );
}

mount(CheckPage);
