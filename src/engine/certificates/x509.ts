import 'reflect-metadata';
import { createPrivateKey, createPublicKey, generateKeyPair, type KeyObject, webcrypto } from 'node:crypto';
import { promisify } from 'node:util';
import * as x509 from '@peculiar/x509';

/** A certificate and its private key, as PEM. */
export interface KeyPair {
  cert: string;
  key: string;
}

export interface Subject {
  commonName: string;
  dnsNames?: string[];
  hours: number;
}

/** A peer whose clock is behind must not see a certificate from the future. */
const CLOCK_SKEW_MS = 5 * 60_000;
const CURVES: Record<string, string> = { prime256v1: 'P-256', secp384r1: 'P-384', secp521r1: 'P-521' };

const newKeyPair = promisify(generateKeyPair);

function publicPart(key: KeyObject): x509.PublicKey {
  return new x509.PublicKey(createPublicKey(key).export({ type: 'spki', format: 'der' }));
}

function signerOf(key: KeyObject): Promise<webcrypto.CryptoKey> {
  const algorithm = {
    rsa: { name: 'RSASSA-PKCS1-v1_5', hash: 'SHA-256' },
    ec: { name: 'ECDSA', namedCurve: CURVES[key.asymmetricKeyDetails?.namedCurve ?? ''] },
  }[key.asymmetricKeyType as string] ?? { name: String(key.asymmetricKeyType) };
  const der = key.export({ type: 'pkcs8', format: 'der' });
  return webcrypto.subtle.importKey('pkcs8', der, algorithm, false, ['sign']);
}

async function sign(
  subject: Subject,
  key: KeyObject,
  extensions: x509.Extension[],
  issuer?: { name: x509.Name; key: KeyObject },
): Promise<KeyPair> {
  const name = new x509.Name([{ CN: [{ utf8String: subject.commonName }] }]);
  const publicKey = publicPart(key);
  const cert = await x509.X509CertificateGenerator.create({
    subject: name,
    issuer: issuer?.name ?? name,
    notBefore: new Date(Date.now() - CLOCK_SKEW_MS),
    notAfter: new Date(Date.now() + subject.hours * 3_600_000),
    publicKey,
    signingKey: await signerOf(issuer?.key ?? key),
    extensions: [...extensions, await x509.SubjectKeyIdentifierExtension.create(publicKey)],
  });
  return { cert: `${cert.toString('pem')}\n`, key: String(key.export({ type: 'pkcs8', format: 'pem' })) };
}

/** With the key of an earlier CA of the same name, whatever either signed verifies under both. */
export async function createAuthority(subject: Subject, earlierKey?: string): Promise<KeyPair> {
  const key = earlierKey
    ? createPrivateKey(earlierKey)
    : (await newKeyPair('ec', { namedCurve: 'P-256' })).privateKey;
  return sign(subject, key, [
    new x509.BasicConstraintsExtension(true, 0, true),
    new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign | x509.KeyUsageFlags.cRLSign, true),
  ]);
}

/** A certificate for a server that is also a client of its peers. */
export async function createLeaf(subject: Subject, authority: KeyPair): Promise<KeyPair> {
  const issuer = new x509.X509Certificate(authority.cert);
  const issuerKeyId = issuer.getExtension(x509.SubjectKeyIdentifierExtension)?.keyId;
  const names = (subject.dnsNames ?? []).map((value) => ({ type: 'dns' as const, value }));
  const usage = x509.KeyUsageFlags.digitalSignature | x509.KeyUsageFlags.keyEncipherment;
  const extensions = [
    new x509.BasicConstraintsExtension(false, undefined, true),
    new x509.KeyUsagesExtension(usage, true),
    new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth, x509.ExtendedKeyUsage.clientAuth]),
    ...(issuerKeyId ? [new x509.AuthorityKeyIdentifierExtension(issuerKeyId)] : []),
    ...(names.length > 0 ? [new x509.SubjectAlternativeNameExtension(names)] : []),
  ];
  // RSA, as cert-manager's default is, so that a server can load the key whoever issued it.
  const { privateKey } = await newKeyPair('rsa', { modulusLength: 2048 });
  return sign(subject, privateKey, extensions, {
    name: issuer.subjectName,
    key: createPrivateKey(authority.key),
  });
}
