import { basename, join } from 'node:path';
import type { Tree } from './tree.ts';

export const CHART_NAME = 'Chart.yaml';
export const KUSTOMIZATION_NAMES = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];

export function isChart(tree: Tree, folder: string): boolean {
  return tree.isFile(join(folder, CHART_NAME));
}

export function kustomizationIn(tree: Tree, folder: string): string | undefined {
  return KUSTOMIZATION_NAMES.map((name) => join(folder, name)).find((file) => tree.isFile(file));
}

export function isHidden(path: string): boolean {
  return basename(path).startsWith('.');
}
