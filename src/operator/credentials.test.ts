import { X509Certificate } from 'node:crypto';
import { expect, test } from 'vitest';
import { Store } from '../control/store.ts';
import { DAY } from '../kube/time.ts';
import { issue } from './certificates.ts';
import { credentialsIn, rotated, secretFor, signingAuthority } from './credentials.ts';

const START = Date.UTC(2030, 0, 1);
const LIFETIME = 60 * DAY;

test('over a year, each authority is trusted for days before it signs, and never signs near its end', async () => {
  let credentials = await rotated(undefined, START, LIFETIME);
  const { token } = credentials;
  const signers = new Set();
  for (let now = START; now < START + 365 * DAY; now += DAY) {
    credentials = await rotated(credentials, now, LIFETIME);
    const { cert, issuedAt, expiresAt } = signingAuthority(credentials, now) as any;
    signers.add(cert);
    if (issuedAt > START) expect(now - issuedAt).toBeGreaterThanOrEqual(10 * DAY);
    expect(expiresAt - now).toBeGreaterThanOrEqual(10 * DAY);
    expect(credentials.authorities.length).toBeLessThanOrEqual(2);
  }
  expect([signers.size, credentials.token]).toEqual([9, token]);
});

test('credentials that expired while the operator was down are replaced', async () => {
  const later = START + 2 * LIFETIME;
  const { authorities } = await rotated(await rotated(undefined, START, LIFETIME), later, LIFETIME);
  expect(authorities.map(({ issuedAt }) => issuedAt)).toEqual([later]);
});

test('a Secret gives back what was stored in it, and a damaged one nothing', async () => {
  const [mine, other] = [await rotated(undefined, START, LIFETIME), await rotated(undefined, START, LIFETIME)];
  const read = (secret) => credentialsIn(Store.of([secret]), 'home');
  expect(read(secretFor(mine, 'home'))).toEqual(mine);
  expect(read({ ...secretFor(mine, 'home'), data: {} })).toBeUndefined();
  const mismatched = [{ ...mine.authorities[0], key: other.authorities[0].key }];
  expect(read(secretFor({ ...mine, authorities: mismatched }, 'home'))).toBeUndefined();
});

test.each([
  ['stowage.stowage-system.svc', 'checkHost'],
  ['127.0.0.1', 'checkIP'],
  ['::1', 'checkIP'],
])('a certificate for %s names it, and is signed by the authority', async (host, check) => {
  const [authority] = (await rotated(undefined, START, LIFETIME)).authorities;
  const certificate = new X509Certificate((await issue(authority, host)).cert);
  expect(certificate[check](host)).toBe(host);
  expect(certificate.verify(new X509Certificate(authority.cert).publicKey)).toBe(true);
});
