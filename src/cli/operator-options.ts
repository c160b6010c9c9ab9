import { InvalidArgumentError, Option } from '@commander-js/extra-typings';
import { formatDuration, parseDuration } from '../kube/time.ts';
import { DEFAULT_NAMESPACE } from '../operator/names.ts';

export function namespaceName(text: string): string {
  if (/^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/.test(text)) return text;
  throw new InvalidArgumentError('It must be the name of a namespace.');
}

export function operatorNamespaceOption(): Option<'-n, --namespace <name>', undefined, string, string> {
  return new Option('-n, --namespace <name>', "the operator's own namespace")
    .argParser(namespaceName)
    .default(DEFAULT_NAMESPACE as string);
}

export function duration(least: number, most: number): (text: string) => number {
  return (text) => {
    const value = parseDuration(text);
    if (value !== undefined && value >= least && value <= most) return value;
    throw new InvalidArgumentError(`It must be a duration from ${formatDuration(least)} to ${formatDuration(most)}.`);
  };
}
