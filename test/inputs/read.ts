import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { InputError } from '../../src/kube/errors.ts';
import { Collection } from '../../src/manifests/reading/collection.ts';
import { readInto } from '../../src/manifests/reading/read.ts';
import { scratchFolder } from '../support/run.ts';

export const WEB = `# The shop's front end.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 3 # one a zone
  selector:
    matchLabels: { app: web }
  template:
    metadata:
      labels: { app: web }
    spec:
      containers:
        - name: main
          image: "web:1"
          resources:
            requests:
              memory: 512Mi
`;

export function folderWith(files: Record<string, string | Buffer>, folder = scratchFolder()) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

export async function readPaths(paths: string[], { existing = false, recursive = false } = {}) {
  const collection = new Collection({ namespace: 'default', existing, unknownFields: 'error' });
  await readInto(collection, { paths, recursive, allowEmptyList: existing, progress() {} }).catch((error) => {
    if (!(error instanceof InputError)) throw error;
  });
  return collection;
}

const folder = scratchFolder();

/** Reads one file with this content, as -f or --snapshot would. */
export function readText(content: string | Buffer, options = {}) {
  return readPaths([join(folderWith({ 'input.yaml': content }, folder), 'input.yaml')], options);
}
