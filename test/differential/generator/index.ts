import { serverVersion } from '../../control-plane/install.ts';
import { randomConfiguration, SCHEDULER_NAMES } from './configuration.ts';
import { randomClaimSources, randomDevices } from './devices.ts';
import { Dice } from './dice.ts';
import { randomNode } from './nodes.ts';
import { randomBoundPod, randomNominee, randomPod } from './pods.ts';
import { ephemeralClaims, randomStorage } from './storage.ts';
import { APPS, object, THEMES } from './vocabulary.ts';

export interface RandomCluster {
  themes: string[];
  /** All but `FIXTURES`. */
  objects: any[];
  configuration?: any;
  /** Each is one case, judged against the cluster without the others. */
  probes: any[];
}

function companions(dice: Dice, app: string) {
  const metadata = { name: app, namespace: 'default' };
  const labels = { app, version: dice.maybe(0.3, () => 'v1') };
  const template = { metadata: { labels }, spec: { containers: [{ name: 'c', image: 'web:1' }] } };
  const controller = (kind: string) =>
    object('apps/v1', kind, metadata, { spec: { selector: { matchLabels: labels }, template } });
  const selector = dice.pick<object>({ app }, { app }, { tier: 'front' });
  const budget = {
    spec: { selector: { matchLabels: dice.maybe(0.9, () => selector) }, minAvailable: 1 },
    status: { disruptionsAllowed: dice.pick(0, 0, 1, 2) },
  };
  return [
    dice.maybe(0.7, () => controller('ReplicaSet')),
    dice.maybe(0.5, () => controller('StatefulSet')),
    dice.maybe(0.3, () => object('v1', 'Service', metadata, { spec: { selector, clusterIP: 'None' } })),
    dice.maybe(0.5, () => object('policy/v1', 'PodDisruptionBudget', metadata, budget)),
  ].filter(Boolean);
}

/** The same seed and index always give the same cluster. */
export function randomCluster(seed: number, index: number, probeCount: number): RandomCluster {
  const dice = new Dice(seed, `cluster ${index}`);
  // Going round the themes makes even a short run meet them all.
  const themes = new Set(
    THEMES.filter((theme, i) => i === index % THEMES.length || dice.odds(theme === 'priorities' ? 0.45 : 0.22)),
  );
  // The API for devices has been served by default since 1.34.
  if (/^1\.3[1-3]\./.test(serverVersion)) themes.delete('devices');
  const names = dice.list(2, 8, (i) => `n${i + 1}`);
  const probes = dice.list(probeCount, probeCount, (i) => randomPod(dice, themes, `probe${i}`, true));
  const objects = [
    ...names.map((name) => randomNode(dice, themes, name)),
    ...APPS.flatMap((app) => companions(dice, app)),
    ...dice.list(names.length, names.length * 3, (i) => randomBoundPod(dice, themes, i, dice.pick(...names))),
  ];
  if (themes.has('volumes'))
    objects.push(...randomStorage(dice, names), ...probes.flatMap((probe) => ephemeralClaims(dice, probe)));
  if (themes.has('devices')) {
    objects.push(...randomDevices(dice, names));
    for (const probe of probes)
      if (probe.metadata.namespace === 'default') probe.spec.resourceClaims = randomClaimSources(dice);
  }
  if (themes.has('nominations')) {
    objects.push(...dice.list(1, 4, (i) => randomNominee(dice, themes, i, dice.pick(...names))));
    probes[0].status = { nominatedNodeName: dice.pick(...names) };
  }
  const configuration = themes.has('configuration') ? randomConfiguration(dice) : undefined;
  if (configuration) for (const probe of probes) probe.spec.schedulerName = dice.pick(...SCHEDULER_NAMES);
  // The round trip drops the fields that were left undefined.
  return JSON.parse(JSON.stringify({ themes: [...themes], objects, configuration, probes }));
}
