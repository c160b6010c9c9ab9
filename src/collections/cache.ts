/** Past this many answers, a cache starts afresh. An answer may itself be asked about, so there is no other bound. */
const MOST_ANSWERS = 10_000;

/**
 * Makes a function that works out the answer to a question about an object once, and from then on gives the very same
 * answer. `memoize` does that where there is only one question. An answer may be forgotten at any time.
 */
export function cache<Subject extends object, Question, Answer>(): (
  subject: Subject,
  question: Question,
  answer: () => Answer,
) => Answer {
  let known = new WeakMap<Subject, Map<Question, Answer>>();
  let count = 0;
  return (subject, question, answer) => {
    const earlier = known.get(subject)?.get(question);
    if (earlier !== undefined) return earlier;
    const result = answer();
    if (++count % MOST_ANSWERS === 0) known = new WeakMap();
    known.set(subject, (known.get(subject) ?? new Map()).set(question, result));
    return result;
  };
}
