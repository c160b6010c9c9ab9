import 'reflect-metadata';
import { createPrivateKey, KeyObject, randomBytes, webcrypto, X509Certificate } from 'node:crypto';
import { isIP } from 'node:net';
import * as x509 from '@peculiar/x509';
import { HOUR } from '../kube/time.ts';

const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
/** Certificates are dated back by this much, for API servers whose clocks are behind ours. */
const CLOCK_SKEW = HOUR;

/** Both in PEM. */
export interface KeyPair {
  readonly cert: string;
  readonly key: string;
}

export interface Authority extends KeyPair {
  readonly issuedAt: number;
  readonly expiresAt: number;
}

async function newKeys(): Promise<{ keys: CryptoKeyPair; key: string }> {
  const keys = await webcrypto.subtle.generateKey(ALGORITHM, true, ['sign', 'verify']);
  const key = KeyObject.from(keys.privateKey).export({ type: 'pkcs8', format: 'pem' }).toString();
  return { keys: keys as CryptoKeyPair, key };
}

/** Throws unless the key is the certificate's. */
export function readAuthority({ cert, key }: KeyPair): Authority {
  const parsed = new X509Certificate(cert);
  if (!parsed.ca || !parsed.checkPrivateKey(createPrivateKey(key))) throw new Error('not an authority and its key');
  return { cert, key, issuedAt: Date.parse(parsed.validFrom) + CLOCK_SKEW, expiresAt: Date.parse(parsed.validTo) };
}

export async function newAuthority(now: number, lifetime: number): Promise<Authority> {
  const { keys, key } = await newKeys();
  const certificate = await x509.X509CertificateGenerator.createSelfSigned({
    // Two authorities are trusted at once during a rotation, and a verifier tells them apart by name.
    name: `CN=stowage-ca-${randomBytes(6).toString('hex')}`,
    notBefore: new Date(now - CLOCK_SKEW),
    notAfter: new Date(now + lifetime),
    signingAlgorithm: ALGORITHM,
    keys,
    extensions: [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
    ],
  });
  return readAuthority({ cert: `${certificate.toString('pem')}\n`, key });
}

/** A certificate for serving as `host`, which lasts as long as its authority. */
export async function issue(authority: Authority, host: string): Promise<KeyPair> {
  const { keys, key } = await newKeys();
  const der = createPrivateKey(authority.key).export({ type: 'pkcs8', format: 'der' });
  const issuer = new x509.X509Certificate(authority.cert);
  const certificate = await x509.X509CertificateGenerator.create({
    subject: 'CN=stowage',
    issuer: issuer.subject,
    notBefore: issuer.notBefore,
    notAfter: issuer.notAfter,
    signingAlgorithm: ALGORITHM,
    publicKey: keys.publicKey,
    signingKey: (await webcrypto.subtle.importKey('pkcs8', der, ALGORITHM, false, ['sign'])) as CryptoKey,
    extensions: [
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
      new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
      new x509.SubjectAlternativeNameExtension([{ type: isIP(host) ? 'ip' : 'dns', value: host }]),
    ],
  });
  return { cert: certificate.toString('pem'), key };
}
