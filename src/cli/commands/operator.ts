import { type Command, InvalidArgumentError, Option } from '@commander-js/extra-typings';
import { DAY, SECOND } from '../../kube/time.ts';
import { METRICS_PORT, WEBHOOK_PORT } from '../../operator/names.ts';
import { duration, namespaceName, operatorNamespaceOption } from '../operator-options.ts';
import { wholeNumber } from '../output.ts';

const EXAMPLES = `
Examples:
  stowage operator                          in a pod, as the chart runs it
  stowage operator --kubeconfig ~/.kube/config --webhook-url https://127.0.0.1:9443
                                            outside a cluster whose API server can reach that address

It needs the CRDs (stowage manifests --crds) and its namespace. It logs JSON to stderr, and stops on SIGTERM.`;

function webhookUrl(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol === 'https:' && url.href === `${url.origin}/` && url.port !== '0') return url;
  throw new InvalidArgumentError('It must be https://HOST:PORT, with no path.');
}

export function define(command: Command): void {
  command
    .option('--kubeconfig <file>', "the cluster to work on (default: as kubectl, or the pod's own)")
    .option('--context <name>', 'the kubeconfig context to use')
    .addOption(operatorNamespaceOption())
    .option('--webhook-url <url>', 'run outside the cluster: listen on this address alone', webhookUrl)
    .addOption(
      new Option('--webhook-port <port>', 'in a pod: the port on which the webhooks listen')
        .argParser(wholeNumber(1, 65_535))
        .default(WEBHOOK_PORT as number)
        .conflicts('webhookUrl'),
    )
    .option(
      '--exclude-namespace <name>',
      'keep this namespace from the webhooks and from every policy (repeatable)',
      (name, earlier: string[] = []) => [...earlier, namespaceName(name)],
    )
    .option('--no-namespace-node-selector', "ignore namespaces' scheduler.alpha.kubernetes.io/node-selector annotation")
    .option(
      '--metrics-port <port>',
      `also serve health and metrics over plain HTTP (default: ${METRICS_PORT}; none with --webhook-url)`,
      wholeNumber(1, 65_535),
    )
    .addOption(
      new Option('--certificate-lifetime <duration>', 'how long each self-made certificate lasts')
        .argParser(duration(10 * SECOND, 3650 * DAY))
        .default(365 * DAY, '8760h'),
    )
    .addOption(
      new Option('--shutdown-delay <duration>', 'go on serving the webhooks this long after SIGTERM')
        .argParser(duration(0, 600 * SECOND))
        .default(0, '0s'),
    )
    .addOption(new Option('--log-level <level>').choices(['debug', 'info', 'warn', 'error']).default('info' as const))
    .addHelpText('after', EXAMPLES)
    .action(async (options) => {
      const stop = new AbortController();
      // `once`, so that a second signal ends the process at once.
      for (const signal of ['SIGTERM', 'SIGINT']) process.once(signal, () => stop.abort());
      const [{ connect }, { Operator }, { jsonLog }] = await Promise.all([
        import('../../live/connection.ts'),
        import('../../operator/operator.ts'),
        import('../../operator/log.ts'),
      ]);
      const metricsPort = options.metricsPort ?? (options.webhookUrl ? undefined : METRICS_PORT);
      const settings = { operatorNamespace: options.namespace, excludedNamespaces: options.excludeNamespace };
      const log = jsonLog(options.logLevel);
      await new Operator(await connect(options), { ...options, ...settings, metricsPort }, log).run(stop.signal);
    });
}
