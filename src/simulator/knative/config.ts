export { flagOf, knativeConfig, unflaggedFields } from '../../workloads/knative/config.ts';
