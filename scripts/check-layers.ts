// Holds every import to the order of the layers, which stands once: in the listing at the top of docs/architecture.md.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';

const listing = /^src\/\n([^`]+)/m.exec(readFileSync('docs/architecture.md', 'utf8'))?.[1] ?? '';
const layers = [...listing.matchAll(/^ {2}([a-z.]+)\/? /gm)].map(([, name]) => name);
const depthOf = (file: string): number => layers.indexOf(relative('src', file).split(sep)[0]);

const files = readdirSync('src', { recursive: true, encoding: 'utf8' })
  .filter((file) => /(?<!\.test)\.tsx?$/.test(file))
  .map((file) => join('src', file));

const importsOf = new Map(
  files.map((file) => {
    const paths = readFileSync(file, 'utf8').matchAll(/(?:from |import\()'(\.[^']+\.tsx?)'/g);
    return [file, [...paths].map(([, path = '']) => join(dirname(file), path))];
  }),
);

const faults = files.flatMap((file) => {
  if (depthOf(file) < 0) return `${file} is in no layer that docs/architecture.md lists`;
  return (importsOf.get(file) ?? [])
    .filter((imported) => depthOf(imported) < depthOf(file))
    .map((imported) => `${file} imports ${imported}, which is in a higher layer`);
});

const visited = new Set<string>();

function findCircles(file: string, importers: readonly string[]): void {
  if (importers.includes(file))
    faults.push(`a circle of imports: ${[...importers.slice(importers.indexOf(file)), file].join(' > ')}`);
  if (visited.has(file)) return;
  visited.add(file);
  for (const imported of importsOf.get(file) ?? []) findCircles(imported, [...importers, file]);
}

for (const file of files) findCircles(file, []);
for (const fault of faults) console.error(fault);
process.exitCode = faults.length > 0 ? 1 : 0;
