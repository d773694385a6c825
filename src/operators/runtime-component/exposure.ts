import { type KubeObject, kinds } from '../../index.ts';
import { type Ingress, optional } from './apis.ts';
import { type Component, headOf, liveOf } from './component.ts';
import { mainPortOf } from './services.ts';
import { managesTls, type Tls } from './tls.ts';

export interface Exposure {
  object?: KubeObject;
  host?: string;
  uri?: string;
}

/** On a Route whose host we chose. */
const CHOSEN_HOST = 'rc.app.stacks/host';
const CERTIFICATE_FIELD = 'spec.route.certificateSecretRef';
const FIRST_CERTIFICATE = /(?<=-----END CERTIFICATE-----\s*)(?=-)/;

/** An adopted object keeps the host that the old operator's default domain gave it. */
function hostOf({ spec, inputs, name, namespace, openShift }: Component): string | undefined {
  const chosen = spec.route?.host;
  const adopted = inputs.inherited(
    openShift ? optional.Route : kinds.Ingress,
    name,
    'defaultHost',
    (object) => {
      const { host, rules } = object.spec as Ingress['spec'] & { host?: string };
      const generated = object.metadata.annotations?.['openshift.io/host.generated'];
      return chosen || generated ? '' : (host ?? rules?.[0]?.host ?? '');
    },
  );
  const domain = inputs.options['runtime-component.defaultHostname'];
  return chosen || adopted || (domain ? `${name}-${namespace}.${domain}` : undefined);
}

function uriOf(secure: unknown, host = '*', path = ''): string {
  return `${secure ? 'https' : 'http'}://${host}${path}`;
}

function ingressOf(component: Component, host: string | undefined): Exposure {
  const { spec, inputs, name } = component;
  const { annotations, pathType = 'ImplementationSpecific', certificateSecretRef } = spec.route ?? {};
  const path = spec.route?.path || (pathType === 'ImplementationSpecific' ? undefined : '/');
  for (const key of ['termination', 'insecureEdgeTerminationPolicy']) {
    inputs.ignore(
      `spec.route.${key}`,
      'it applies to OpenShift Routes; an Ingress takes spec.route.annotations',
    );
  }
  if (!host) inputs.ignore(CERTIFICATE_FIELD, 'an Ingress needs spec.route.host to serve a certificate');
  const tls =
    host && certificateSecretRef ? [{ hosts: [host], secretName: certificateSecretRef }] : undefined;
  const backend = { service: { name, port: { name: mainPortOf(spec).name } } };
  const object = {
    ...headOf(component, kinds.Ingress, { annotations }),
    spec: { rules: [{ host, http: { paths: [{ path, pathType, backend }] } }], tls },
  };
  return { object, host, uri: uriOf(tls, host, path) };
}

function routeTlsOf(component: Component, tls: Tls | undefined): object | undefined {
  const { spec, inputs } = component;
  const termination = spec.route?.termination ?? (managesTls(component) ? 'reencrypt' : undefined);
  if (!termination) {
    for (const field of [CERTIFICATE_FIELD, 'spec.route.insecureEdgeTerminationPolicy']) {
      inputs.ignore(field, 'the Route has no TLS; set spec.route.termination');
    }
    return undefined;
  }
  const policy = { termination, insecureEdgeTerminationPolicy: spec.route?.insecureEdgeTerminationPolicy };
  if (termination === 'passthrough') {
    inputs.ignore(CERTIFICATE_FIELD, "under passthrough, clients see the pods' certificate");
    return policy;
  }
  const name = spec.route?.certificateSecretRef;
  const secret = name ? inputs.secret({ name, field: CERTIFICATE_FIELD }) : undefined;
  const [certificate, ...chain] = secret?.text('tls.crt')?.split(FIRST_CERTIFICATE) ?? [];
  const destination = secret?.text('destCA.crt') ?? tls?.data?.text('ca.crt');
  return {
    ...policy,
    certificate,
    key: secret?.text('tls.key'),
    caCertificate: [secret?.text('ca.crt'), ...chain].filter(Boolean).join('\n') || undefined,
    destinationCACertificate: termination === 'reencrypt' ? destination : undefined,
  };
}

function routeOf(component: Component, host: string | undefined, podTls: Tls | undefined): Exposure {
  const { spec, inputs, name } = component;
  const { annotations, path } = spec.route ?? {};
  inputs.ignore('spec.route.pathType', 'it applies to an Ingress, and this cluster uses Routes');
  const tls = routeTlsOf(component, podTls);
  const live = liveOf(component, optional.Route);
  // OpenShift assigns a host only to a new Route, so the one with our host has to go first.
  if (!host && live?.metadata.annotations?.[CHOSEN_HOST]) return {};
  const object = {
    ...headOf(component, optional.Route, {
      annotations: { ...annotations, ...(host && { [CHOSEN_HOST]: host }) },
    }),
    spec: {
      host,
      path,
      tls,
      to: { kind: 'Service', name, weight: 100 },
      port: { targetPort: mainPortOf(spec).name },
    },
  };
  return { object, host, uri: uriOf(tls, host ?? live?.spec.host, path) };
}

export function exposureOf(component: Component, tls: Tls | undefined): Exposure {
  if (!component.spec.expose) {
    component.inputs.ignore('spec.route', 'spec.expose is not true');
    return {};
  }
  const host = hostOf(component);
  return component.openShift ? routeOf(component, host, tls) : ingressOf(component, host);
}
