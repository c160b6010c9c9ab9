import { expect, test } from 'vitest';
import { Store } from '../control/store.ts';
import { kindOf } from '../kube/kinds.ts';
import { DAY } from '../kube/time.ts';
import { rotated, secretFor } from './credentials.ts';
import { registration } from './registration.ts';
import { RESOURCES } from './resources.ts';

const credentials = await rotated(undefined, Date.UTC(2030, 0, 1), DAY);
const secret = secretFor(credentials, 'home');
const home = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'home', uid: '1' } };

function firstWrite(key: string, objects: any[]): any {
  const context = { view: Store.of(objects), now: 0, operatorNamespace: 'home' } as any;
  return registration(undefined).reconcile(key, context).next().value;
}

test.each(['pods', 'evictions'])("in a cluster the %s webhook fails open, behind the chart's Service", (key) => {
  expect(firstWrite(key, [home, secret]).object.webhooks).toMatchObject([
    {
      failurePolicy: 'Ignore',
      clientConfig: {
        service: { namespace: 'home', name: 'stowage', port: 443, path: `/${key}/${credentials.token}` },
      },
      namespaceSelector: { matchExpressions: [{ operator: 'NotIn', values: ['kube-system', 'home'] }] },
    },
  ]);
});

test('no configuration is made that nothing would clean up', () => {
  const leaving = { ...home, metadata: { ...home.metadata, deletionTimestamp: '2030-01-01T00:00:00Z' } };
  expect(firstWrite('pods', [leaving, secret])).toEqual({ next: 'never' });
});

test('the operator caches each kind under the name by which its writes look it up', () => {
  const named = RESOURCES.map(({ apiVersion, kind }) => kindOf({ apiVersion, kind: kind.split('.')[0] }));
  expect(named).toEqual(RESOURCES.map(({ kind }) => kind));
});
