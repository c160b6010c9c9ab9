import { Readable } from 'node:stream';
import type { Command } from '@commander-js/extra-typings';
import { countOf } from '../../collections/lists.ts';
import { counted } from '../../collections/words.ts';
import { InputError } from '../../kube/errors.ts';
import type { KubeObject } from '../../kube/types/index.ts';
import { concealer } from '../../live/conceal.ts';
import { readCluster } from '../../live/read-cluster.ts';
import { type Snapshot, sealWith, snapshotItems } from '../../manifests/snapshot-format.ts';
import { findOrMakeKey, KEY_VARIABLE, keyFile, randomKey } from '../../manifests/snapshot-key.ts';
import { writeAtomically } from '../../manifests/writing/write-atomically.ts';
import { printable } from '../../report/terminal.ts';
import { toYaml, warn } from '../output.ts';
import { clearProgress, showProgress } from '../progress.ts';

const ITEMS_IN_A_CHUNK = 500;

const HELP = `
The file holds no Secret or last-applied annotation, and of ConfigMaps only a few of Knative's settings.
Keyed hashes stand for env values, commands, arguments and most annotations. Names, labels and images are kept.
The key is not in the file: it is kept in ~/.config/stowage/snapshot.key, or given in ${KEY_VARIABLE}.

Examples:
  stowage snapshot cluster.json
  stowage snapshot --context prod > prod.json
  stowage check --snapshot cluster.json -f deploy/`;

/** In pieces, since a large cluster is longer than a string may be. JSON has one object a line, for grep. */
function* listText(items: readonly KubeObject[], format: 'json' | 'yaml'): Generator<string> {
  yield format === 'json' ? '{"apiVersion":"v1","kind":"List","items":[' : 'apiVersion: v1\nkind: List\nitems:\n';
  for (let start = 0; start < items.length; start += ITEMS_IN_A_CHUNK) {
    const chunk = items.slice(start, start + ITEMS_IN_A_CHUNK);
    if (format === 'yaml') yield toYaml(chunk);
    else yield `${start === 0 ? '' : ','}\n${chunk.map((item) => JSON.stringify(item)).join(',\n')}`;
  }
  if (format === 'json') yield '\n]}\n';
}

/** `-o` names a format, as in every other command, or the file, as in most other programs. */
function destination(
  argument: string | undefined,
  output: string | undefined,
): { file?: string; format: 'json' | 'yaml' } {
  const isFormat = output === undefined || ['text', 'json', 'yaml'].includes(output);
  if (!isFormat && argument !== undefined) throw new InputError(`-o must be json or yaml, not "${output}"`);
  const file = isFormat ? argument : output;
  const isYaml = output === 'yaml' || (output !== 'json' && /\.ya?ml$/.test(file ?? ''));
  return { file: file === '-' ? undefined : file, format: isYaml ? 'yaml' : 'json' };
}

function summary({ existing, serverVersion }: Snapshot, file: string): string {
  const count = (kind: string): string =>
    counted(
      countOf(existing, (object) => object.kind === kind),
      kind.toLowerCase(),
    );
  return `Saved ${counted(existing.length, 'object')} (${count('Node')}, ${count('Pod')}) of Kubernetes ${serverVersion} to ${file}`;
}

export function define(command: Command): void {
  command
    .argument('[file]', 'where to save it (default: standard output)')
    .option('--kubeconfig <file>', 'the kubeconfig to use')
    .option('--context <name>', "the kubeconfig's context to use")
    .option('--live', 'read the current context, which is the default')
    .option('-A, --all-namespaces', 'save every namespace, which is the default')
    .option('-o, --output <format>', 'json (default) or yaml; anything else names the file')
    .addHelpText('after', HELP)
    .action(async (argument, { kubeconfig, context, output }) => {
      const { file, format } = destination(argument, output);
      const cluster = await readCluster({ kubeconfig, context }, showProgress);
      for (const { object, message } of cluster.notModelled ?? []) if (!object) warn(message);
      const key = findOrMakeKey();
      if (!key)
        warn(
          `cannot store a key in ${keyFile()}, so no changed env value will show against this snapshot; set ${KEY_VARIABLE}`,
        );
      showProgress('Hashing private values');
      const { seal, salt } = sealWith(key ?? randomKey(), randomKey());
      const text = listText(
        snapshotItems({ ...cluster, existing: cluster.existing.map(concealer(salt)) }, seal),
        format,
      );
      clearProgress();
      if (file === undefined) {
        Readable.from(text).pipe(process.stdout);
        return;
      }
      await writeAtomically(file, text);
      process.stderr.write(`${printable(summary(cluster, file))}\n`);
    });
}
