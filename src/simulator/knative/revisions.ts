export { deploymentsOf, SERVICE_LABEL } from '../../workloads/knative/revisions.ts';
