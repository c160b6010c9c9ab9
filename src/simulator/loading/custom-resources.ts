import { isJsonObject, valueAt } from '../../kube/json.ts';
import { groupOf, kindInfo, kindOf } from '../../kube/kinds.ts';
import type { KubeObject } from '../../kube/types/index.ts';
import { workloadKind } from '../../workloads/index.ts';

const BUILT_IN_GROUP = /^(apps|batch|policy|autoscaling|extensions|)$|(^|\.)k8s\.io$|^stowage\.dev$/;
/** By the conventions of the API, kinds with these endings configure something that runs already. */
const CONFIGURING_KIND =
  /(Monitor|Rule|Probe|Config|Configuration|Certificate|Issuer|Route|Policy|Secret|SecretStore|Authentication|Dashboard|Datasource|Class|NodeClaim|Image|Repository|Role|Binding|Quota|Topic|User|Filter|Instrumentation|AnalysisTemplate|AppProject)$/;
/** No kind of these API groups makes pods. */
const CONFIGURING_GROUP =
  /(^|\.)((networking|security|telemetry|extensions)\.istio\.io|traefik\.(io|containo\.us)|cert-manager\.io|external-secrets\.io|cilium\.io|projectcalico\.org|metallb\.io|kyverno\.io|gatekeeper\.sh|linkerd\.io|konghq\.com|elbv2\.k8s\.aws|services\.k8s\.aws|networking\.gke\.io|cnrm\.cloud\.google\.com|secrets-store\.csi\.x-k8s\.io|kueue\.x-k8s\.io|(source|notification|image)\.toolkit\.fluxcd\.io)$/;
/** OpenShift's, which do make pods in spite of their names. */
const MISLEADING_KIND = /^(Deployment|Build)Config$/;

export function isUnknownCustomResource(object: KubeObject): boolean {
  return !kindInfo(kindOf(object)) && !workloadKind(object) && !BUILT_IN_GROUP.test(groupOf(object.apiVersion));
}

/** Whether a controller that the simulation does not run might make pods for this object. */
export function mayMakeUnseenPods(object: KubeObject): boolean {
  if (!isUnknownCustomResource(object)) return false;
  if (MISLEADING_KIND.test(object.kind)) return true;
  return !CONFIGURING_KIND.test(object.kind) && !CONFIGURING_GROUP.test(groupOf(object.apiVersion));
}

/** Whether the custom resource names this workload as the one whose replicas it sets, as autoscalers and canary tools do. */
export function scales(object: KubeObject, { kind, metadata }: KubeObject): boolean {
  return (
    object.metadata.namespace === metadata.namespace &&
    ['scaleTargetRef', 'targetRef', 'workloadRef'].some((field) => {
      const target = valueAt(object, ['spec', field]);
      return isJsonObject(target) && target.name === metadata.name && (target.kind ?? kind) === kind;
    })
  );
}
