import { type Data, type Pod, z } from '../../index.ts';
import { nodeDomain } from './names.ts';
import type { Cluster } from './schema/cluster.ts';

const wiring = z.object({ port: z.int(), tls: z.boolean(), domain: z.string(), election: z.string() });

/** How a node is reached, and finds the others. Each pod keeps the wiring that it was started with. */
export type Wiring = z.infer<typeof wiring>;

export const WIRING = 'keelson.dev/nifi-wiring';

/** All that it takes to call a cluster's nodes. */
export interface Access {
  cluster: string;
  /** The wiring of adopted pods, which do not carry theirs. */
  adopted: Wiring;
  /** The operator's certificate. */
  credentials?: { ca: string; cert: string; key: string };
}

export function zkRoot({ spec }: Cluster): string {
  return `/${spec.zkPath?.replace(/^\//, '') ?? ''}`;
}

export function wiringOf(cluster: Cluster): Wiring {
  const { listenersConfig, clusterManager } = cluster.spec;
  const tls = !!listenersConfig.sslSecrets;
  const web = listenersConfig.internalListeners.find(({ type }) => type === (tls ? 'https' : 'http'));
  const election = clusterManager === 'zookeeper' ? `zookeeper:${zkRoot(cluster)}` : clusterManager;
  return { port: web?.containerPort ?? 0, tls, domain: nodeDomain(cluster), election };
}

export function wiringOfPod(pod: Pod, adopted: Wiring): Wiring {
  const text = pod.metadata.annotations?.[WIRING];
  return text ? wiring.parse(JSON.parse(text)) : adopted;
}

export function credentialsOf(secret: Data | undefined): Access['credentials'] {
  const [cert, key] = [secret?.text('tls.crt'), secret?.text('tls.key')];
  // An issuer that fills no ca.crt leaves its own certificate at the end of the chain.
  return cert && key ? { cert, key, ca: secret?.text('ca.crt') || cert } : undefined;
}
