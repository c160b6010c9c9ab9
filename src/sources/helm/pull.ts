import { mkdir, readdir, readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { writeAtomically } from '../../manifests/writing/write-atomically.ts';
import { NotRendered, type Setting } from '../manifest.ts';
import { digestOf, ProgramFailure, stage } from '../programs.ts';
import { helm } from './program.ts';

export interface RemoteChart {
  /** An `http`, `https` or `oci` address, or `@NAME` for one that `helm repo add` has named. */
  readonly repository: string;
  readonly name: string;
  /** A version, a range or a digest. Empty for the latest. */
  readonly version: string;
  /** For a registry without TLS. */
  readonly plainHttp?: boolean;
}

const DIGEST = /^sha256:[\da-f]+$/;
const EXACT_VERSION = /^v?\d+\.\d+\.\d+(?:[-+][\w.+-]+)?$/;

/** What names the chart to `helm pull`. Any other scheme would start one of Helm's plugins. */
function argumentsFor({ repository, name, version, plainHttp }: RemoteChart): string[] | undefined {
  if (!/^\w[\w.-]*(?:\/\w[\w.-]*)*$/.test(name)) return undefined;
  const [flags, suffix] = DIGEST.test(version) ? [[], `@${version}`] : [version ? [`--version=${version}`] : [], ''];
  if (/^https?:\/\//.test(repository)) return [...flags, `--repo=${repository}`, name];
  if (repository.startsWith('oci://'))
    return [...flags, ...(plainHttp ? ['--plain-http'] : []), `${repository.replace(/\/+$/, '')}/${name}${suffix}`];
  const alias = /^(?:@|alias:)(\w[\w.-]*)$/.exec(repository)?.[1];
  return alias ? [...flags, `${alias}/${name}`] : undefined;
}

export function withoutCredentials(text: string): string {
  return text.replace(/(?<=:\/\/)[^/\s]*@/g, '');
}

async function download(args: readonly string[], cacheFile: string): Promise<Buffer> {
  const folder = stage(new Map([['wanted', Buffer.from(cacheFile)]]));
  await helm('pull', `--destination=${folder}`, ...args);
  const name = (await readdir(folder)).find((other) => other !== 'wanted');
  if (!name) throw new ProgramFailure('helm saved nothing');
  const archive = await readFile(join(folder, name));
  // Where the cache cannot be written, the chart is pulled again next time.
  await mkdir(dirname(cacheFile), { recursive: true })
    .then(() => writeAtomically(cacheFile, archive))
    .catch(() => {});
  return archive;
}

/** The packed chart. An exact version is pulled once. A range is pulled anew, and the cache serves when that fails. */
export async function pull(chart: RemoteChart, { offline, progress }: Setting): Promise<Buffer> {
  const { repository, name, version } = chart;
  const title = `the chart ${[name, version].filter(Boolean).join(' ')}`;
  if (!repository) throw new NotRendered(`${title} is not in charts/, and has no repository`);
  const subject = `${title} from ${withoutCredentials(repository)}`;
  const args = argumentsFor(chart);
  if (!args) throw new NotRendered(`${subject} would need a Helm plugin, and none is run`);
  const cache = process.env.XDG_CACHE_HOME || join(homedir(), '.cache');
  const cacheFile = join(cache, 'stowage', 'charts', `${digestOf(repository, name, version)}.tgz`);
  const cached = await readFile(cacheFile).catch(() => undefined);
  if (cached && (offline || EXACT_VERSION.test(version) || DIGEST.test(version))) return cached;
  if (offline) throw new NotRendered(`${subject} is remote, and --offline pulls nothing`);
  progress(`pulling ${title}`);
  try {
    return await download(args, cacheFile);
  } catch (error) {
    if (!(error instanceof ProgramFailure)) throw error;
    if (cached) return cached;
    throw new NotRendered(`${subject} could not be pulled: ${withoutCredentials(error.message)}`);
  }
}
