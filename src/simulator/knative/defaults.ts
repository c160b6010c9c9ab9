export { withContainerNames } from '../../workloads/knative/defaults.ts';
