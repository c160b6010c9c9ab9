import type { View } from '../../control/view.ts';
import { controllerReference, keyFor } from '../../kube/objects.ts';
import type { DeviceDemand, DeviceRequest, Pod, PodSpec, ResourceClaim } from '../../kube/types/index.ts';

const POD_CLAIM_NAME = 'resource.kubernetes.io/pod-claim-name';

type ClaimSource = NonNullable<PodSpec['resourceClaims']>[number];

/** Without a single ResourceSlice the input does not tell which devices there are, and claims are passed over. */
export function knowsDevices(view: View): boolean {
  return view.count('ResourceSlice') > 0;
}

/** The claim that a template makes for a pod. It is stored only when the pod is bound. */
function claimFromTemplate(
  view: View,
  pod: Pod,
  { name, resourceClaimTemplateName = '' }: ClaimSource,
): ResourceClaim | undefined {
  const { namespace } = pod.metadata;
  const named = pod.status?.resourceClaimStatuses?.find((status) => status.name === name)?.resourceClaimName;
  const made =
    view.get('ResourceClaim', keyFor(namespace, named ?? '')) ??
    view.controlledBy('ResourceClaim', pod).find(({ metadata }) => metadata.annotations?.[POD_CLAIM_NAME] === name);
  const template = view.get('ResourceClaimTemplate', keyFor(namespace, resourceClaimTemplateName));
  if (made || !template) return made;
  const metadata = {
    name: `${pod.metadata.name}-${name}`,
    namespace,
    annotations: { [POD_CLAIM_NAME]: name },
    ownerReferences: [controllerReference(pod)],
  };
  return { apiVersion: 'resource.k8s.io/v1', kind: 'ResourceClaim', metadata, spec: template.spec.spec };
}

export function findDeviceClaim(view: View, pod: Pod, source: ClaimSource): ResourceClaim | undefined {
  return source.resourceClaimName === undefined
    ? claimFromTemplate(view, pod, source)
    : view.get('ResourceClaim', keyFor(pod.metadata.namespace, source.resourceClaimName));
}

/** Whether the pod waits for devices, while each device that is known is in some node. A new node would have none for it. */
export function needsDevicesOfKnownNode(view: View, pod: Pod): boolean {
  const isWaiting = (source: ClaimSource): boolean => {
    const claim = findDeviceClaim(view, pod, source);
    return !claim?.status?.allocation && claim?.spec.devices?.requests?.length !== 0;
  };
  return (
    Boolean(pod.spec.resourceClaims?.some(isWaiting)) &&
    knowsDevices(view) &&
    view.list('ResourceSlice').every(({ spec }) => spec.nodeName)
  );
}

/** The ways to meet a request, the preferred one first. Each has the name by which results and constraints know it. */
export function choicesOf({ name, exactly, firstAvailable = [] }: DeviceRequest): (DeviceDemand & { name: string })[] {
  return exactly
    ? [{ ...exactly, name }]
    : firstAvailable.map((choice) => ({ ...choice, name: `${name}/${choice.name}` }));
}
