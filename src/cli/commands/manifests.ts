import type { Command } from '@commander-js/extra-typings';
import { version } from '../../../package.json';
import { operatorNamespaceOption } from '../operator-options.ts';
import { toYaml, warn } from '../output.ts';

const LOCAL_IMAGE = `stowage:${version}`;

const EXAMPLES = `
Examples:
  stowage manifests --image "$IMAGE" | kubectl apply -f -    IMAGE is your build of Stowage's Dockerfile
  stowage manifests --crds | kubectl apply -f -              enough for an operator outside the cluster`;

export function define(command: Command): void {
  command
    .option('--crds', 'print only the CRDs')
    .option('--image <image>', `the operator's image, which you build and name (default: ${LOCAL_IMAGE})`)
    .addOption(operatorNamespaceOption())
    .addHelpText('after', EXAMPLES)
    .action(async ({ crds, image, namespace }) => {
      const { customResourceDefinitions, installManifests } = await import('../../operator/install/index.ts');
      const objects = crds ? customResourceDefinitions() : installManifests(namespace, image || LOCAL_IMAGE);
      process.stdout.write(objects.map(toYaml).join('---\n'));
      if (!crds && !image) warn(`no registry holds ${LOCAL_IMAGE}: build the Dockerfile, and name yours with --image`);
    });
}
