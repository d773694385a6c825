import {
  type Authority,
  authorityObjects,
  certificate,
  certManager,
  type Data,
  type IssuedCertificate,
  type Labels,
  shortCommonName,
} from '../../index.ts';
import { type Component, labelsOf } from './component.ts';
import { headlessName } from './services.ts';

export interface Tls extends IssuedCertificate {
  /** Set where OpenShift issues the certificate, which it does for the Service that has these. */
  serviceAnnotations?: Labels;
}

const SERVING_CERT = 'service.beta.openshift.io/serving-cert-secret-name';
const OLDER_SERVING_CERT = 'service.alpha.openshift.io/serving-cert-secret-name';
const CUSTOM_ISSUER = 'rco-custom-issuer';
const CUSTOM_CA = 'rco-custom-ca-tls';
/** The Runtime Component Operator made one in each namespace. */
const SHARED_ISSUER = 'rco-ca-issuer';
const HOURS_OPTION = 'runtime-component.certificateHours';

export function managesTls({ spec }: Component): boolean {
  return spec.manageTLS ?? true;
}

/** What a client should trust. OpenShift has no `ca.crt`, and puts its CA in `tls.crt`. */
export function trustKeyOf(data: Data | undefined): string {
  return data?.text('ca.crt') ? 'ca.crt' : 'tls.crt';
}

function authorityOf({ inputs, name }: Component): Authority {
  if (inputs.get(certManager.Issuer, CUSTOM_ISSUER)) return { issuer: { name: CUSTOM_ISSUER } };
  const custom = inputs.secret({ name: CUSTOM_CA, optional: true });
  const shared = inputs.get(certManager.Issuer, SHARED_ISSUER)?.spec as { ca?: { secretName: string } };
  if (shared && (!custom || shared.ca?.secretName === CUSTOM_CA)) return { issuer: { name: SHARED_ISSUER } };
  return custom ? { secret: CUSTOM_CA, issuerName: `${name}-ca` } : { generate: `${name}-ca` };
}

function hoursOf({ inputs }: Component): number | undefined {
  const hours = inputs.options[HOURS_OPTION];
  if (hours === undefined) return undefined;
  if (/^[1-9]\d{0,4}$/.test(hours)) return Number(hours);
  return inputs.reject('spec.manageTLS', `the option ${HOURS_OPTION} must be a whole number of hours`);
}

function managedCertificate(component: Component): Tls {
  const { name, namespace, spec, inputs, copied } = component;
  const namesOf = (service: string): string[] =>
    [`.${namespace}.svc`, `.${namespace}.svc.cluster.local`, `.${namespace}`, ''].map((end) => service + end);
  const headless = spec.statefulSet ? namesOf(headlessName(component)) : [];
  const authority = authorityOf(component);
  const labels = labelsOf(component);
  const issued = certificate(inputs, {
    name: `${name}-svc-tls-cm`,
    ownSecretName: `${name}-svc-tls`,
    commonName: shortCommonName(`${name}.${namespace}.svc`, `${name}.${namespace}`, name),
    dnsNames: [...namesOf(name), ...headless, ...headless.map((host) => `*.${host}`)],
    hours: hoursOf(component),
    authority,
    labels,
    annotations: { ...copied.annotations, ...spec.service?.certificate?.annotations },
  });
  return { ...issued, objects: [...authorityObjects(inputs, authority, labels), ...issued.objects] };
}

function servingCertificate({ inputs }: Component, secretName: string, serviceAnnotations: Labels): Tls {
  const data = inputs.secret({ name: secretName, optional: true });
  const waitingFor = data ? undefined : `OpenShift to issue the certificate in Secret/${secretName}`;
  return { secretName, objects: [], data, waitingFor, serviceAnnotations };
}

function sourceOf(component: Component): Tls | undefined {
  const { name, spec, inputs, openShift } = component;
  const managed = managesTls(component);
  const own = spec.service?.certificateSecretRef;
  if (own) {
    const data = inputs.secret({ name: own, field: 'spec.service.certificateSecretRef' });
    return { secretName: own, objects: [], data };
  }
  if (!managed) return undefined;
  const annotations = spec.service?.annotations;
  const requested = annotations?.[SERVING_CERT] ?? annotations?.[OLDER_SERVING_CERT];
  if (requested) return servingCertificate(component, requested, {});
  if (!openShift || inputs.serves(certManager.Certificate)) return managedCertificate(component);
  const secretName = `${name}-svc-tls-ocp`;
  return servingCertificate(component, secretName, { [SERVING_CERT]: secretName });
}

/** The certificate that the pods mount, if any. */
export function tlsOf(component: Component): Tls | undefined {
  const tls = sourceOf(component);
  if (!tls?.objects.length) {
    component.inputs.ignore('spec.service.certificate', 'cert-manager does not issue this certificate');
  }
  return tls;
}
