import type { VNode } from 'preact';
import { RULES } from '../../../drills/rules.ts';
import type { CheckPageData, PageFinding, Row } from '../../ci/html.ts';
import { FindingDetail } from './finding.tsx';

interface GridProps extends Pick<CheckPageData, 'drills' | 'rows'> {
  readonly opened?: PageFinding;
  onOpen(finding: PageFinding | undefined): void;
}

interface CellProps extends Pick<GridProps, 'drills' | 'opened' | 'onOpen'> {
  readonly row: Row;
  readonly column: number;
}

/** A drill can fail with no finding in its cell: a rule is reported once, under the first drill, and may be ignored. */
function NoFinding({ drills, row, column }: CellProps): VNode | null {
  const { name = '', rules = [] } = drills[column] ?? {};
  const [verdict, reason] = [row.verdicts[name], row.reasons[name]];
  if (!verdict && !reason) return null;
  const elsewhere = row.findings.find(({ rule }) => rules.includes(rule));
  let [sign, style, words] = ['✓', 'passed', 'passed'];
  if (reason) [sign, style, words] = ['?', 'unjudged', `not judged: ${reason}`];
  if (verdict === 'failed')
    [sign, style, words] = ['–', 'faint', elsewhere ? `see the ${elsewhere.drill} drill` : 'ignored'];
  return (
    <span class={style} role="img" aria-label={words} title={words}>
      {sign}
    </span>
  );
}

function Cell(props: CellProps): VNode {
  const { drills, row, column, opened, onOpen } = props;
  const findings = row.findings.filter(({ drill }) => drill === drills[column]?.name);
  return (
    <td>
      {findings.length === 0 && <NoFinding {...props} />}
      {findings.map((finding) => (
        <button
          key={finding.rule}
          type="button"
          class={`chip ${finding.severity} ${finding.status ?? ''}`}
          title={`${finding.severity}: ${finding.headline}`}
          aria-label={finding.rule}
          aria-expanded={finding === opened}
          onClick={() => onOpen(finding === opened ? undefined : finding)}
        >
          {finding.rule.replace(`${finding.drill}-`, '')}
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
          {drills.map(({ name, rules }) => (
            <th key={name} title={rules.map((rule) => RULES[rule].meaning).join('\n')}>
              {name}
            </th>
          ))}
        </tr>
      </thead>
      {rows.map((row) => (
        <tbody key={`${row.environment}/${row.namespace}/${row.workload}`}>
          <tr>
            <th scope="row">
              {row.workload} {row.namespace !== 'default' && <small>{row.namespace}</small>}
              {row.environment && <small> in {row.environment}</small>}
            </th>
            {drills.map(({ name }, column) => (
              <Cell key={name} {...{ drills, row, column, opened, onOpen }} />
            ))}
          </tr>
          {opened && row.findings.includes(opened) && (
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
