import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client';

const SECONDS = [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10];

export class Metrics {
  readonly registry = new Registry();
  readonly leader = this.gauge('leader', '1 while this replica holds the Lease');
  readonly cached = this.gauge('cached_objects', 'Objects in the cache', 'kind');
  readonly queued = this.gauge('queue_depth', 'Keys that wait for a reconciler', 'reconciler');
  readonly heldEvictions = this.gauge('held_evictions', 'Pods that serve on until their replacement is ready');
  readonly gatedPods = this.gauge('gated_pods', 'Pods that wait for their stage');
  readonly strandedPods = this.gauge('stranded_pods', 'Pods that are Pending because of a policy', 'policy');
  readonly certificateExpiry = this.gauge(
    'certificate_expiry_timestamp_seconds',
    'When the serving certificate expires',
  );
  readonly watchFailures = this.counter('watch_failures_total', 'Lists and watches that failed', 'kind');
  readonly writes = this.counter('writes_total', 'Writes to the API server', 'verb', 'kind', 'code');
  readonly reconciles = this.histogram('reconcile_duration_seconds', 'Runs of a reconciler', 'reconciler', 'result');
  readonly admissions = this.histogram('admission_duration_seconds', 'Admission reviews', 'webhook', 'result');

  /** Adds the process's memory, CPU and event loop figures. */
  includeProcess(): void {
    collectDefaultMetrics({ register: this.registry });
  }

  private gauge<L extends string>(name: string, help: string, ...labelNames: L[]): Gauge<L> {
    return new Gauge({ name: `stowage_${name}`, help, labelNames, registers: [this.registry] });
  }

  private counter<L extends string>(name: string, help: string, ...labelNames: L[]): Counter<L> {
    return new Counter({ name: `stowage_${name}`, help, labelNames, registers: [this.registry] });
  }

  private histogram<L extends string>(name: string, help: string, ...labelNames: L[]): Histogram<L> {
    return new Histogram({ name: `stowage_${name}`, help, labelNames, buckets: SECONDS, registers: [this.registry] });
  }
}
