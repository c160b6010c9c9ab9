import { InvalidArgumentError, Option } from '@commander-js/extra-typings';
import { DEFAULT_NAMESPACE } from '../operator/names.ts';

function namespaceName(text: string): string {
  if (/^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/.test(text)) return text;
  throw new InvalidArgumentError('It must be the name of a namespace.');
}

export function operatorNamespaceOption(): Option<'-n, --namespace <name>', undefined, string, string> {
  return new Option('-n, --namespace <name>', "the operator's own namespace")
    .argParser(namespaceName)
    .default(DEFAULT_NAMESPACE as string);
}
