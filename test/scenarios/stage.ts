import { parseDuration } from '../../src/kube/time.ts';
import type { ControlPlane } from '../control-plane/control-plane.ts';
import type { StandIns } from '../control-plane/stand-ins.ts';
import { asList } from '../support/builders.ts';

/** What a scenario's steps act on. */
export interface Stage {
  plane: ControlPlane;
  standIns: StandIns;
  /** How long an upgrade waits for each new node. */
  bootTime: number;
  /** Aborted at the scenario's `until`. */
  signal: AbortSignal;
}

export function duration(text: string) {
  const milliseconds = parseDuration(text);
  if (milliseconds === undefined) throw new Error(`${text} is no duration`);
  return milliseconds;
}

export async function kubectl(plane: ControlPlane, args: string[], input?: string) {
  const { code, stderr } = await plane.kubectl(args, input);
  if (code !== 0) throw new Error(`kubectl ${args.join(' ')}: ${stderr}`);
}

export async function kubectlApply(plane: ControlPlane, objects: object[]) {
  if (objects.length > 0) await kubectl(plane, ['apply', '--validate=false', '-f', '-'], asList(objects));
}
