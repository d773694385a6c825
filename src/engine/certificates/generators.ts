import { hash, X509Certificate } from 'node:crypto';
import type { Data, Generator } from '../inputs.ts';
import type { Subject } from './x509.ts';

/** Further files for a Secret that our own CA fills, such as a key store. */
export interface ExtraFiles {
  /** The certificate is issued again when this changes. Only its digest is stored. */
  version: string;
  make(pem: { cert: string; key: string; ca: string }): Promise<Record<string, string | Uint8Array>>;
}

type Files = Record<string, string | Uint8Array>;

const AUTHORITY_HOURS = 10 * 8766;
/** Holds the digest of what a certificate was issued for, and by whom. */
const REQUEST_KEY = 'request.sha256';

/** After two thirds of its life, as cert-manager does; at once if it cannot be read. */
function renewalOf(current: Data): number {
  try {
    const { validFrom, validTo } = new X509Certificate(current.text('tls.crt') ?? '');
    return current.text('tls.key') ? Math.round((Date.parse(validFrom) + 2 * Date.parse(validTo)) / 3) : 0;
  } catch {
    return 0;
  }
}

export function authorityGenerator(commonName: string): Generator {
  return {
    renewAt: renewalOf,
    async make(current: Data | undefined): Promise<Files> {
      const { createAuthority } = await import('./x509.ts');
      const subject = { commonName, hours: AUTHORITY_HOURS };
      const { cert, key } = await createAuthority(subject, current?.text('tls.key'));
      return { 'tls.crt': cert, 'tls.key': key, 'ca.crt': cert };
    },
  };
}

export function leafGenerator(subject: Subject, authority: Data | undefined, extra?: ExtraFiles): Generator {
  const issuer = { cert: authority?.text('tls.crt') ?? '', key: authority?.text('tls.key') ?? '' };
  const ca = authority?.text('ca.crt') ?? issuer.cert;
  const request = hash('sha256', JSON.stringify([subject, issuer.cert, ca, extra?.version]));
  return {
    renewAt: (current: Data): number => (current.text(REQUEST_KEY) === request ? renewalOf(current) : 0),
    async make(): Promise<Files> {
      const { createLeaf } = await import('./x509.ts');
      const leaf = await createLeaf(subject, issuer);
      // Peers know only the root, so an intermediate CA travels with the leaf.
      const cert = ca.includes(issuer.cert.trim()) ? leaf.cert : leaf.cert + issuer.cert;
      return {
        ...(await extra?.make({ cert, key: leaf.key, ca })),
        'tls.crt': cert,
        'tls.key': leaf.key,
        'ca.crt': ca,
        [REQUEST_KEY]: request,
      };
    },
  };
}
