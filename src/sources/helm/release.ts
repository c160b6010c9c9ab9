import { join } from 'node:path';
import { InputError, type Source } from '../../kube/errors.ts';
import type { NotModelled } from '../../kube/inputs.ts';
import type { JsonObject, Path } from '../../kube/json.ts';
import { shownPath } from '../../manifests/reading/repository.ts';
import { lineInTemplate } from '../../manifests/reading/template-lines.ts';
import { type Context, inNamespace, type Manifest, NotRendered, type Output, type Rewrite } from '../manifest.ts';
import { ProgramFailure } from '../programs.ts';
import { type Chart, STAND_IN_KIND } from './chart.ts';
import { type Release, type Rendered, template } from './template.ts';
import { searchValues } from './value-search.ts';

/** Where the user keeps a release: a values file, a HelmRelease or an Application. */
export interface Home {
  /** Findings point here when the template is in no file of the user's. */
  readonly source: Source;
  /** Set when the release may lack values that it has in a real cluster, so that Helm's refusal proves nothing. */
  readonly mayLackValues?: boolean;
  /** The ways to set these values. */
  rewrites(values: JsonObject): AsyncIterable<Rewrite> | Iterable<Rewrite>;
}

function manifestOf(object: Rendered, release: Release, home: Home, context: Context): Manifest {
  const { value, chart } = object;
  return {
    value,
    isOfChart: true,
    isBorrowed: chart?.folder === undefined || home.mayLackValues,
    locate(field: Path = []): Source {
      const text = chart?.files.get(object.template)?.toString();
      if (!chart?.folder || text === undefined) return home.source;
      return {
        file: shownPath(join(chart.folder, object.template)),
        line: lineInTemplate(text, String(value.kind), field),
      };
    },
    async *rewrites(change): AsyncIterable<Rewrite> {
      for await (const values of searchValues(release, object, change, context)) {
        for await (const { texts } of home.rewrites(values)) yield { texts, values };
        yield { texts: new Map(), values };
      }
    },
  };
}

function missingCharts({ files, subcharts }: Chart): string[] {
  const isStandIn = files.get('templates/notice.yaml')?.includes(STAND_IN_KIND);
  return isStandIn ? [String(files.get('reason'))] : subcharts.flatMap(missingCharts);
}

/** What the release deploys. `subject` names it in what is not judged. */
export async function renderRelease(
  release: Release,
  home: Home,
  subject: Pick<NotModelled, 'namespace' | 'object'>,
  context: Context,
): Promise<Output> {
  const { chart } = release;
  context.progress(`rendering the chart ${chart.name}`);
  const objects = await template(release, context).catch((error: unknown) => {
    if (!(error instanceof ProgramFailure)) throw error;
    const [missing] = missingCharts(chart);
    const message = `helm cannot render the chart ${chart.name}: ${error.message}`;
    if (missing || home.mayLackValues) throw new NotRendered(missing ?? message);
    throw new InputError({ message, source: home.source });
  });
  const isNotice = ({ value }: Rendered): boolean => value.kind === STAND_IN_KIND;
  const manifests = objects.flatMap((object) => (isNotice(object) ? [] : manifestOf(object, release, home, context)));
  const gaps = objects
    .filter(isNotice)
    .map(({ value }) => ({ ...subject, message: String(value.reason), mayMakePods: true as const }));
  return inNamespace({ manifests, gaps }, release.namespace);
}
