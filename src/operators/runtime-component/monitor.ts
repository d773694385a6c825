import type { KubeObject } from '../../index.ts';
import { optional } from './apis.ts';
import { type Component, headOf } from './component.ts';
import { MONITORED_LABEL, mainPortOf } from './services.ts';
import { managesTls, type Tls, trustKeyOf } from './tls.ts';

interface SecretKey {
  name?: string;
  optional?: boolean;
}

interface Endpoint {
  port?: string;
  targetPort?: string | number;
  scheme?: string;
  tlsConfig?: object;
  basicAuth?: { username?: SecretKey; password?: SecretKey };
  bearerTokenSecret?: SecretKey;
  authorization?: { credentials?: SecretKey };
  oauth2?: { clientId?: { secret?: SecretKey }; clientSecret?: SecretKey };
}

/** Prometheus' operator would drop the whole ServiceMonitor, and say so only in its log. */
function checkSecrets({ inputs }: Component, endpoint: Endpoint): void {
  const { basicAuth, bearerTokenSecret, authorization, oauth2 } = endpoint;
  const keys = [basicAuth?.username, basicAuth?.password, bearerTokenSecret, authorization?.credentials];
  for (const key of [...keys, oauth2?.clientId?.secret, oauth2?.clientSecret]) {
    if (!key?.name || key.optional || inputs.secret({ name: key.name, optional: true })) continue;
    inputs.refuse(
      [key, 'name'],
      `Secret/${key.name} does not exist; create it, so that Prometheus can scrape`,
    );
  }
}

function endpointOf(component: Component, endpoint: Endpoint, tls: Tls | undefined): Endpoint {
  const { spec, name, namespace } = component;
  const port = endpoint.port || endpoint.targetPort ? undefined : mainPortOf(spec).name;
  if (!tls || !managesTls(component) || endpoint.tlsConfig || /^http$/i.test(String(endpoint.scheme))) {
    return { port, ...endpoint };
  }
  const ca = { secret: { name: tls.secretName, key: trustKeyOf(tls.data) } };
  return { port, scheme: 'https', tlsConfig: { ca, serverName: `${name}.${namespace}.svc` }, ...endpoint };
}

export function monitorOf(component: Component, tls: Tls | undefined): KubeObject | undefined {
  const { spec, inputs, selector } = component;
  if (!spec.monitoring) return undefined;
  const served = inputs.serves(optional.ServiceMonitor);
  if (served === false) {
    inputs.ignore('spec.monitoring', "the cluster serves no ServiceMonitors; install Prometheus' operator");
    return undefined;
  }
  const endpoints: Endpoint[] = spec.monitoring.endpoints?.length ? spec.monitoring.endpoints : [{}];
  if (served) for (const endpoint of endpoints) checkSecrets(component, endpoint);
  return {
    ...headOf(component, optional.ServiceMonitor, { labels: spec.monitoring.labels }),
    spec: {
      selector: { matchLabels: { ...selector, ...MONITORED_LABEL } },
      endpoints: endpoints.map((endpoint) => endpointOf(component, endpoint, tls)),
    },
  };
}
