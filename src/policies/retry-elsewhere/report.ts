import { groupBy, unique } from '../../collections/lists.ts';
import { counted, listed } from '../../collections/words.ts';
import { isEqual } from '../../kube/json.ts';
import type { Job, Pod } from '../../kube/types/index.ts';
import { requiredTerms } from '../affinity.ts';
import { type Decline, noteOn, type Reporter } from '../capability.ts';
import type { PolicyContext } from '../context.ts';
import { isEnforced, matchedPods } from '../matching.ts';
import { barredFrom } from './admit.ts';
import { type Failure, failuresOf, jobOf, placesToAvoid, type Retry } from './failures.ts';
import { waitingForBadNode } from './record-failures.ts';

function caveat(job: Job, pods: Pod[], retry: Retry, failures: Failure[], context: PolicyContext): Decline | undefined {
  if (job.spec.template.spec.restartPolicy === 'OnFailure' && !retry.restartInNewPod)
    return {
      reason: 'RestartsInPlace',
      message: 'restartPolicy OnFailure retries on the same node. Set restartInNewPod.',
    };
  const pod = pods.at(-1);
  const places = pod ? placesToAvoid(pod, retry, failures) : [];
  // A pod that runs elsewhere shows that there is somewhere else, even if it has taken the last room there.
  const isBarred = pod && !isEqual(requiredTerms(pod.spec), requiredTerms(job.spec.template.spec));
  if (pod && !isBarred && places.length > 0 && !barredFrom(pod, places, retry, context))
    return { reason: 'NowhereElse', message: `It fits nowhere but on ${listed(places)}, so attempts go back there.` };
  if (retry.replacePendingPods || waitingForBadNode(pods, retry, failures, context).length === 0) return undefined;
  const message = 'Pods made before the failure may still land there. Set replacePendingPods.';
  return { reason: 'PendingPods', message };
}

export const reportRetryElsewhere: Reporter<'retryElsewhere'> = (policy, _, context) => {
  const { view } = context;
  const retry = policy.spec.retryElsewhere;
  // Between two attempts a Job has only finished pods.
  const jobs = [...groupBy(matchedPods(policy, context), (pod) => jobOf(pod, view))].flatMap(([job, pods]) =>
    job ? [{ job, pods, failures: failuresOf(job, retry, view) }] : [],
  );
  const places = unique(jobs.flatMap(({ failures }) => failures.map(({ place }) => place)));
  const avoids = places.length > 0 ? `, and ${isEnforced(policy) ? 'avoids' : 'would avoid'} ${listed(places)}` : '';
  return {
    summary: `Watches ${counted(jobs.length, 'Job')}${avoids}.`,
    notes: jobs.flatMap(({ job, pods, failures }) => {
      const decline = caveat(job, pods, retry, failures, context);
      return decline ? [noteOn(job, decline)] : [];
    }),
  };
};
