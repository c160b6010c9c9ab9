import type { View } from '../../control/view.ts';
import type { Deployment, KubeObject, PodSpec, PodTemplate, UpdateStrategy } from '../../kube/types/index.ts';
import { controlledPods, TEMPLATE, withReplicasAt } from '../common.ts';
import type { CustomResource } from '../custom-resource.ts';
import {
  below,
  CONTAINER_PATCHES,
  labelled,
  mergedContainers,
  missing,
  PLACEMENT,
  POD_METADATA,
} from '../pod-fields.ts';
import type { WorkloadKind } from '../workload-kind.ts';
import { CLUSTER_LABEL } from './cluster.ts';

interface Pooler extends KubeObject {
  spec: {
    cluster: { name: string };
    instances?: number;
    deploymentStrategy?: UpdateStrategy;
    template?: { metadata?: PodTemplate['metadata']; spec?: Partial<PodSpec> };
  };
}

function selector({ metadata }: Pooler): { matchLabels: Record<string, string> } {
  return { matchLabels: { 'cnpg.io/poolerName': metadata.name } };
}

function template(pooler: Pooler): PodTemplate {
  const { metadata, spec } = pooler.spec.template ?? {};
  const containers = mergedContainers([{ name: 'pgbouncer', image: 'pgbouncer' }], spec?.containers);
  const labels = {
    ...selector(pooler).matchLabels,
    [CLUSTER_LABEL]: pooler.spec.cluster.name,
    'cnpg.io/podRole': 'pooler',
  };
  return labelled({ metadata, spec: { ...spec, containers } }, labels);
}

function deploymentOf(pooler: Pooler): Deployment {
  const { instances: replicas = 1, deploymentStrategy: strategy } = pooler.spec;
  const spec = { replicas, strategy, selector: selector(pooler), template: template(pooler) };
  return { apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name: pooler.metadata.name }, spec };
}

function parts(view: View, pooler: Pooler): KubeObject[] {
  return view.controlledBy('Deployment', pooler);
}

/** PgBouncer in front of a Cluster. */
export const pooler: WorkloadKind<Pooler> & CustomResource<Pooler> = {
  ...withReplicasAt(['spec', 'instances']),
  kind: 'Pooler',
  role: 'replicated',
  immutable: [],
  template,
  // The template's containers are only patches, and its schema demands the list, so it takes a template to add to.
  podField: ({ spec }, field) => (spec.template && field[1] !== 'containers' ? [...TEMPLATE, ...field] : undefined),
  selector,
  pods: (view, object) => parts(view, object).flatMap((part) => controlledPods(view, part)),
  parts,
  namesPart: (name, part) => part === `deployment/${name}`,
  fields: {
    spec: {
      cluster: { name: 'string' },
      instances: 'int32',
      deploymentStrategy: 'apps.v1.DeploymentStrategy',
      template: { metadata: POD_METADATA, spec: { ...PLACEMENT, containers: CONTAINER_PATCHES } },
    },
  },
  objections: (object) => [...missing(object, 'spec.cluster.name'), ...below(0, object, 'spec.instances')],
  makes: (_, object) => [deploymentOf(object)],
  fieldFor: (_object, _made, [, field, ...rest]) =>
    field === 'strategy' ? ['spec', 'deploymentStrategy', ...rest] : undefined,
};
