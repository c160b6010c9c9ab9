import { nearMiss } from '../../collections/near-miss.ts';
import { ruleInfo } from '../../drills/rules.ts';
import { withValueAt } from '../../kube/json.ts';
import { HOSTNAME_LABEL } from '../../kube/nodes.ts';
import { isDaemonPod } from '../../kube/pods.ts';
import { selectsNode } from '../../kube/selectors.ts';
import type { ContainerPort, NodeSelectorTerm, PodSpec } from '../../kube/types/index.ts';
import { appended, itemsAt, PREFERRED, REQUIRED, STRONGEST_WEIGHT, without } from '../pod-rules.ts';
import { PRICE, type Proposal } from '../proposal.ts';
import type { Symptom } from '../symptom.ts';

/** An image runs on one operating system and, as a rule, one architecture. */
const PLATFORM = /kubernetes\.io\/(os|arch)$/;
const tradeOff = 'It may then run on nodes that it was meant to avoid.';

function preferring(spec: PodSpec, preference: NodeSelectorTerm): PodSpec {
  return appended(spec, ['affinity', 'nodeAffinity', PREFERRED], { weight: STRONGEST_WEIGHT, preference });
}

function* preferNodes(symptom: Symptom): Iterable<Proposal> {
  const { spec } = symptom;
  for (const [key, value] of Object.entries(spec.nodeSelector ?? {}).filter(([name]) => !PLATFORM.test(name))) {
    const soft = preferring(without(spec, ['nodeSelector', key]), {
      matchExpressions: [{ key, operator: 'In', values: [value] }],
    });
    yield {
      title: `only prefer nodes with ${key}=${value}`,
      price: PRICE.sacrifice,
      edits: symptom.setSpec(soft),
      tradeOff,
    };
  }
  const required = ['affinity', 'nodeAffinity', REQUIRED];
  const terms = itemsAt<NodeSelectorTerm>(spec, [...required, 'nodeSelectorTerms']).map(({ rule }) => rule);
  if (
    terms.length === 0 ||
    terms.some(({ matchExpressions }) => matchExpressions?.some(({ key }) => PLATFORM.test(key)))
  )
    return;
  const isMet = symptom.nodes.some((node) => selectsNode(spec, node));
  const price = isMet && ruleInfo(symptom.observation.rule).disturbance !== 'drain' ? PRICE.drastic : PRICE.sacrifice;
  const soft = without(terms.reduce(preferring, spec), required);
  yield { title: 'make the node affinity a preference', price, edits: symptom.setSpec(soft), tradeOff };
}

function* giveUpHostPorts(symptom: Symptom): Iterable<Proposal> {
  const ports = symptom.spec.containers.flatMap((_, index) =>
    itemsAt<ContainerPort>(symptom.spec, ['containers', index, 'ports']),
  );
  const spec = ports.reduce((edited, { path }) => withValueAt(edited, [...path, 'hostPort'], undefined), symptom.spec);
  yield {
    title: 'give up the hostPort',
    price: PRICE.sacrifice,
    edits: symptom.setSpec(spec),
    tradeOff: "Clients can no longer reach it at a node's address.",
  };
}

/** `nodeName` goes past the scheduler, which then can neither hold the pod back nor find it another node. */
function* unpin(symptom: Symptom, nodeName: string): Iterable<Proposal> {
  const free = without(symptom.spec, ['nodeName']);
  const setting = 'nodeName';
  const names = symptom.nodes.map(({ metadata }) => metadata.name);
  const meant = names.includes(nodeName) ? nodeName : nearMiss(nodeName, names);
  const hostname = symptom.view.get('Node', meant ?? '')?.metadata.labels?.[HOSTNAME_LABEL];
  if (hostname !== undefined) {
    const edits = symptom.setSpec(withValueAt(free, ['nodeSelector', HOSTNAME_LABEL], hostname));
    yield {
      title: `ask for ${meant} with a nodeSelector, not nodeName`,
      price: PRICE.tuning,
      safety: 'slip',
      edits,
      setting,
    };
  }
  yield {
    title: 'let the scheduler choose the node',
    price: PRICE.sacrifice,
    edits: symptom.setSpec(free),
    tradeOff,
    setting,
  };
}

/** Opens more nodes to a pod that asks for too few. */
export function* widerChoice(symptom: Symptom): Iterable<Proposal> {
  const { trouble, spec } = symptom;
  if (spec.nodeName && (symptom.is('drain-returns') || trouble?.pod)) yield* unpin(symptom, spec.nodeName);
  if (!trouble?.pod || isDaemonPod(trouble.pod)) return;
  if (symptom.obstacles('NodeAffinity').length > 0) yield* preferNodes(symptom);
  if (symptom.obstacles('NodePorts').length > 0 && !spec.hostNetwork) yield* giveUpHostPorts(symptom);
}
