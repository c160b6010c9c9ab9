import type { VNode } from 'preact';
import type { CheckPageData, PageFinding, Row } from '../../ci/html.ts';
import { FindingDetail } from './finding.tsx';

interface GridProps extends Pick<CheckPageData, 'drills' | 'rows'> {
  readonly opened?: PageFinding;
  onOpen(finding: PageFinding | undefined): void;
}

function Cell({ findings, opened, onOpen }: Pick<Row, 'findings'> & Pick<GridProps, 'opened' | 'onOpen'>): VNode {
  return (
    <td>
      {findings.length === 0 && (
        <span class="passed" role="img" aria-label="nothing found" title="nothing found">
          ✓
        </span>
      )}
      {findings.map((finding) => (
        <button
          key={finding.rule}
          type="button"
          class={`chip ${finding.severity} ${finding.status ?? ''}`}
          title={`${finding.severity}: ${finding.headline}`}
          aria-expanded={finding === opened}
          onClick={() => onOpen(finding === opened ? undefined : finding)}
        >
          {finding.rule}
        </button>
      ))}
    </td>
  );
}

/** Workloads by drills. A finding opens under its own row. */
export function Grid({ drills, rows, opened, onOpen }: GridProps): VNode {
  return (
    <table class="grid" aria-label="Workloads by drills">
      <thead>
        <tr>
          <th>Workload</th>
          {drills.map(({ name, meaning }) => (
            <th key={name} title={meaning}>
              {name}
            </th>
          ))}
        </tr>
      </thead>
      {rows.map(({ namespace, workload, findings }) => (
        <tbody key={`${namespace}/${workload}`}>
          <tr>
            <th scope="row">
              {workload} {namespace !== 'default' && <small>{namespace}</small>}
            </th>
            {drills.map(({ name }) => (
              <Cell key={name} findings={findings.filter(({ drill }) => drill === name)} {...{ opened, onOpen }} />
            ))}
          </tr>
          {opened && findings.includes(opened) && (
            <tr>
              <td class="opened" colSpan={drills.length + 1}>
                <FindingDetail key={opened.rule} finding={opened} />
              </td>
            </tr>
          )}
        </tbody>
      ))}
    </table>
  );
}
