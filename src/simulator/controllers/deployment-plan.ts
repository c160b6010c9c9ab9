export { availableOf, rolloutLimits } from '../../workloads/deployment/plan.ts';
