// The floor for `place`: parse the file, and print a line for each pod.
import { readFileSync } from 'node:fs';
import type { KubeObject } from '../src/kube/types/index.ts';

const { items }: { items: KubeObject[] } = JSON.parse(readFileSync(process.argv[2] ?? '', 'utf8'));
console.log(items.flatMap(({ kind, metadata }) => (kind === 'Pod' ? metadata.name : [])).join('\n'));
