import { unique } from '../../collections/lists.ts';
import type { View } from '../../control/view.ts';
import { ZONE_LABEL } from '../../kube/nodes.ts';
import { hasLabels, labelValue, selectsNode } from '../../kube/selectors.ts';
import { isTolerated, taintsOf } from '../../kube/taints.ts';
import type { ClaimSpec, Node, PersistentVolume, Pod } from '../../kube/types/index.ts';
import type { Cluster } from '../../scheduler/cluster.ts';
import { requiredTerms, requiring, withSpec } from '../affinity.ts';
import type { PolicyContext } from '../context.ts';
import { freeNodeFor, whenReleased } from '../fit.ts';
import { isPassing } from '../node-taints.ts';
import type { Settings } from '../schema.ts';
import { liveController, stagesOf } from './stages.ts';

const LOCAL_PROVISIONER = /local-path|openebs\.io\/local|topolvm|local\.csi|hostpath$/;
const NODE_KEY = /(\/hostname|\/node|\/nodename)$/;

function isOnOneNode({ spec }: PersistentVolume): boolean {
  const terms = spec.nodeAffinity?.required?.nodeSelectorTerms ?? [];
  return (
    spec.hostPath !== undefined ||
    terms.some((term) => term.matchFields?.length || term.matchExpressions?.some(({ key }) => NODE_KEY.test(key)))
  );
}

export function isNodeLocal({ volumeName, storageClassName = '' }: ClaimSpec, view: View): boolean {
  const bound = view.get('PersistentVolume', volumeName ?? '');
  if (bound) return isOnOneNode(bound);
  const provisioner = view.get('StorageClass', storageClassName)?.provisioner ?? '';
  if (provisioner !== 'kubernetes.io/no-provisioner') return LOCAL_PROVISIONER.test(provisioner);
  return view
    .lookup('PersistentVolume', 'claim', '')
    .some((volume) => volume.spec.storageClassName === storageClassName && isOnOneNode(volume));
}

function zonesOf(nodes: readonly Node[]): string[] {
  return unique(nodes.flatMap(({ metadata }) => labelValue(metadata.labels, ZONE_LABEL) ?? [])).sort();
}

function mindsSiblings({ spec }: Pod): boolean {
  return Boolean(
    spec.affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.length ||
      spec.topologySpreadConstraints?.some(({ whenUnsatisfiable }) => whenUnsatisfiable === 'DoNotSchedule'),
  );
}

/** The cluster once the siblings whose stages have started run too, each in the zones that its stage was given. */
function withStagedSiblings(main: Pod, { view, forkCluster }: PolicyContext): Cluster {
  const cluster = forkCluster();
  const controller = liveController(main, view);
  for (const sibling of controller ? view.controlledBy('Pod', controller) : []) {
    const stage =
      sibling.metadata.name === main.metadata.name || sibling.spec.nodeName
        ? undefined
        : stagesOf(sibling, view).at(-1);
    if (!stage) continue;
    const placed = requiring(withSpec(sibling, { volumes: undefined }), requiredTerms(stage.spec));
    const node = freeNodeFor(placed, cluster);
    if (node !== undefined) cluster.bind(placed, node);
  }
  return cluster;
}

/**
 * The zones in which a new volume suits the main pod: none if we cannot tell, and undefined where there are no zones.
 * A zone with room now comes first, and the stage's own pool last, since it is meant to shrink again.
 */
export function zonesFor(main: Pod, stage: Settings<'stageInit'>, context: PolicyContext): string[] | undefined {
  const allowed = stage.zones ?? [];
  const nodes = context.view.list('Node');
  if (allowed.length === 0 && zonesOf(nodes).length === 0) return undefined;
  const suitable = nodes.filter(
    (node) =>
      selectsNode(main.spec, node) &&
      taintsOf(node).every((taint) => isPassing(taint) || isTolerated(taint, main.spec.tolerations)),
  );
  const isStageNode = (node: Node): boolean => hasLabels(node.metadata.labels, stage.nodeSelector);
  const ordinary = suitable.filter((node) => !isStageNode(node));
  const cluster = withStagedSiblings(main, context);
  const feasible = new Set(cluster.feasibleNodes(whenReleased(main, cluster)));
  const choices = [
    zonesOf(ordinary.filter(({ metadata }) => feasible.has(metadata.name))),
    zonesOf(ordinary),
    allowed,
    zonesOf(suitable),
  ].map((zones) => zones.filter((zone) => allowed.length === 0 || allowed.includes(zone)));
  const staffed = zonesOf(nodes.filter(isStageNode));
  const found =
    choices.slice(0, 2).find((zones) => zones.some((zone) => staffed.includes(zone))) ??
    choices.find((zones) => zones.length > 0);
  // Siblings that are staged at the same time must know where this one goes, so it gets a single zone.
  if (found && mindsSiblings(main)) return [found.find((zone) => staffed.includes(zone)) ?? (found[0] as string)];
  return found ?? (suitable.length > 0 && zonesOf(suitable).length === 0 ? undefined : []);
}
