import { defineKind, type Kind, kinds } from '../../kube/kinds.ts';
import type { KubeObject, Labels } from '../../kube/object.ts';
import type { Data, Inputs } from '../inputs.ts';
import { mountedBy, templateOf } from '../render/pod-spec.ts';
import { authorityGenerator, type ExtraFiles, leafGenerator } from './generators.ts';

export const certManager = {
  Certificate: defineKind('cert-manager.io/v1', 'Certificate', 'certificates'),
  Issuer: defineKind('cert-manager.io/v1', 'Issuer', 'issuers'),
} as const;

/** What an operator that calls `certificate` lists in `produces`. */
export const certificateKinds: Kind[] = [kinds.Secret, certManager.Certificate, certManager.Issuer];

/** Who signs. */
export type Authority =
  /** A CA of this resource, kept in a Secret of this name. cert-manager signs with it too. */
  | { generate: string }
  /** The user's CA, in a Secret with `tls.crt` and `tls.key`. */
  | { secret: string; issuerName: string }
  /** An issuer of cert-manager, which the caller has found to be served. */
  | { issuer: { name: string; kind?: string; group?: string } };

export interface CertificateRequest {
  /** Names cert-manager's Certificate. */
  name: string;
  /** The Secret that cert-manager fills; `name` by default. */
  secretName?: string;
  /** The Secret that is filled without cert-manager; `<secretName>-own` by default. */
  ownSecretName?: string;
  /** At most 64 bytes: see `shortCommonName`. */
  commonName: string;
  dnsNames: string[];
  authority: Authority;
  labels: Labels;
  /** For the Certificate. */
  annotations?: Labels;
  /** How long it is valid; 90 days by default. */
  hours?: number;
  /** Merged over the Certificate's spec. */
  spec?: Record<string, unknown>;
  extraFiles?: ExtraFiles;
}

export interface IssuedCertificate {
  /** The Secret to mount, with `tls.crt`, `tls.key` and `ca.crt`. */
  secretName: string;
  /** To add to the rendering. */
  objects: KubeObject[];
  /** Absent until it is issued. */
  data?: Data;
  /** Set until it is issued. */
  waitingFor?: string;
}

const MAX_COMMON_NAME_BYTES = 64;
const DEFAULT_HOURS = 90 * 24;
const USAGES = ['digital signature', 'key encipherment', 'server auth', 'client auth'];
const TLS_SECRET = 'kubernetes.io/tls';

/** The first of these ASCII names that X.509 allows as a common name, or else the start of the last. */
export function shortCommonName(...candidates: [string, ...string[]]): string {
  const fitting = candidates.find((name) => name.length <= MAX_COMMON_NAME_BYTES);
  return fitting ?? String(candidates.at(-1)).slice(0, MAX_COMMON_NAME_BYTES);
}

function issuerOf(authority: Authority): { name: string } {
  if ('issuer' in authority) return authority.issuer;
  return { name: 'generate' in authority ? authority.generate : authority.issuerName };
}

function authorityData(
  inputs: Inputs,
  authority: Exclude<Authority, { issuer: object }>,
  labels: Labels,
): Data | undefined {
  if ('secret' in authority) return inputs.secret({ name: authority.secret, keys: ['tls.crt', 'tls.key'] });
  const name = authority.generate;
  return inputs.generated({ name, labels, type: TLS_SECRET }, authorityGenerator(shortCommonName(name)));
}

/** The Issuer that cert-manager needs to sign with this authority, if any. Render it once. */
export function authorityObjects(inputs: Inputs, authority: Authority, labels: Labels): KubeObject[] {
  if ('issuer' in authority || !inputs.serves(certManager.Issuer)) return [];
  authorityData(inputs, authority, labels);
  const { apiVersion, kind } = certManager.Issuer;
  const secretName = 'generate' in authority ? authority.generate : authority.secret;
  return [{ apiVersion, kind, metadata: { ...issuerOf(authority), labels }, spec: { ca: { secretName } } }];
}

function certificateObject(inputs: Inputs, request: CertificateRequest, secretName: string): KubeObject {
  const { apiVersion, kind } = certManager.Certificate;
  const { name, labels, annotations, commonName, dnsNames, hours } = request;
  // cert-manager issues anew when these change, which would restart pods that were taken over.
  const adopted = inputs.inherited(certManager.Certificate, name, 'terms', ({ spec }) => {
    const { duration, usages } = spec as { duration?: string; usages?: string[] };
    return { ...(duration && { duration }), ...(usages && { usages }) };
  });
  return {
    apiVersion,
    kind,
    metadata: { name, labels, annotations },
    spec: {
      secretName,
      commonName,
      dnsNames,
      issuerRef: issuerOf(request.authority),
      ...(adopted ?? { duration: `${DEFAULT_HOURS}h0m0s`, usages: USAGES }),
      ...(hours && { duration: `${hours}h0m0s` }),
      ...request.spec,
    },
  };
}

function isMounted(inputs: Inputs, secretName: string): boolean {
  const workloads = [
    ...inputs.live(kinds.Deployment),
    ...inputs.live(kinds.StatefulSet),
    ...inputs.live(kinds.Pod),
  ];
  return workloads.some((workload) => mountedBy(templateOf(workload).spec).includes(`Secret/${secretName}`));
}

/**
 * A Secret with a certificate that is kept renewed: by cert-manager where it is served, else by the engine.
 * When cert-manager arrives later, the engine's certificate stays in use until cert-manager has issued its own.
 */
export function certificate(inputs: Inputs, request: CertificateRequest): IssuedCertificate {
  const { authority, labels, commonName, dnsNames, hours = DEFAULT_HOURS } = request;
  const { secretName = request.name, ownSecretName = `${secretName}-own` } = request;
  const objects: KubeObject[] = [];
  if ('issuer' in authority || inputs.serves(certManager.Certificate)) {
    objects.push(certificateObject(inputs, request, secretName));
    const data = inputs.secret({ name: secretName, optional: true });
    if (data?.text('tls.crt')) return { secretName, objects, data };
    if ('issuer' in authority || !isMounted(inputs, ownSecretName)) {
      return { secretName, objects, waitingFor: `cert-manager to issue Certificate/${request.name}` };
    }
  }
  const signer = authorityData(inputs, authority, labels);
  const generator = leafGenerator({ commonName, dnsNames, hours }, signer, request.extraFiles);
  const data = signer && inputs.generated({ name: ownSecretName, labels, type: TLS_SECRET }, generator);
  return { secretName: ownSecretName, objects, data };
}
