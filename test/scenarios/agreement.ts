/** Where a result of `simulate` differs from what a real control plane did. A field that the recording lacks is not judged. */
export function disagreements(result: any, recorded: any): string[] {
  const found: string[] = [];
  const compare = (what: string, actual: unknown, expected: unknown) => {
    if (JSON.stringify(actual) !== JSON.stringify(expected))
      found.push(`${what}: ${JSON.stringify(actual)}, recorded ${JSON.stringify(expected)}`);
  };
  for (const { namespace = 'default', workload, ...fields } of recorded.workloads) {
    const ours = result.workloads.find((entry: any) => entry.namespace === namespace && entry.workload === workload);
    if (!ours) found.push(`${workload} is missing`);
    for (const [field, expected] of Object.entries<any>(ours ? fields : {})) {
      const what = `${workload} ${field}`;
      if (field === 'spread')
        compare(
          what,
          Object.values<number>(ours.nodes).sort((a, b) => a - b),
          expected,
        );
      else if (field === 'nodes') compare(what, Object.entries(ours.nodes).sort(), Object.entries(expected).sort());
      else if (!Array.isArray(expected)) compare(what, ours[field], expected);
      else if (!(ours[field] >= expected[0] && ours[field] <= expected[1])) compare(what, ours[field], expected);
    }
  }
  compare(
    'steps',
    result.steps.map(({ outcome }: any) => outcome),
    recorded.steps.map(({ outcome }: any) => outcome),
  );
  return found;
}
