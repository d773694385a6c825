import type { Inputs, k8s } from '../../../index.ts';
import type { Cluster } from '../schema/cluster.ts';
import { wiringOf } from '../wiring.ts';
import { portName } from './listeners.ts';
import type { Node } from './node.ts';

export const CONTAINER = 'nifi';

/** NiFi writes in conf/, so the files are copied there. What varies comes in through the environment. */
const START = `cd "$NIFI_HOME"
cp tmp/* conf/
if [ -n "$SINGLE_USER_CREDENTIALS_USERNAME" ]; then
  bin/nifi.sh set-single-user-credentials "$SINGLE_USER_CREDENTIALS_USERNAME" "$SINGLE_USER_CREDENTIALS_PASSWORD"
fi
exec bin/nifi.sh run`;

const DEFAULT_SIZE = { cpu: '1', memory: '1Gi' };
const RESTRICTED = { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } };

export interface Login {
  env: k8s.V1EnvVar[];
  fingerprint?: string;
}

/** The single user's name and password. */
export function loginOf({ spec, metadata }: Cluster, inputs: Inputs): Login {
  const single = spec.singleUserConfiguration;
  const reference = spec.listenersConfig.sslSecrets && single.enabled && single.secretRef;
  if (!reference) return { env: [] };
  if (reference.namespace && reference.namespace !== metadata.namespace) {
    inputs.ignore([reference, 'namespace'], 'a pod reads Secrets from its own namespace only');
  }
  const { name } = reference;
  const keys = { USERNAME: single.secretKeys.username, PASSWORD: single.secretKeys.password };
  const secret = inputs.secret({ name, keys: Object.values(keys), field: [reference] });
  return {
    fingerprint: secret?.fingerprint(...Object.values(keys)),
    env: Object.entries(keys).map(([part, key]) => ({
      name: `SINGLE_USER_CREDENTIALS_${part}`,
      valueFrom: { secretKeyRef: { name, key } },
    })),
  };
}

/** Adds what all of a node's containers share. */
export function withShared(container: k8s.V1Container, node: Node): k8s.V1Container {
  const shared = node.levels.toReversed().flatMap((level) => level.additionalSharedEnvs);
  return {
    ...container,
    env: [...(container.env ?? []), ...shared],
    securityContext: container.securityContext ?? node.get('securityContext') ?? RESTRICTED,
  };
}

export function nifiContainer(
  cluster: Cluster,
  node: Node,
  login: Login,
  volumeMounts: k8s.V1VolumeMount[],
): k8s.V1Container {
  const { listenersConfig, pod, zkAddress } = cluster.spec;
  // A node's name may resolve only once it is ready, and it needs that to join. So the probe cannot ask
  // whether it has joined; the operator asks NiFi.
  const tcpSocket = { port: wiringOf(cluster).port };
  const usesZooKeeper = cluster.spec.clusterManager === 'zookeeper';
  return {
    name: CONTAINER,
    image: node.image,
    imagePullPolicy: node.get('imagePullPolicy'),
    command: ['bash', '-ce', START],
    env: [
      ...(usesZooKeeper ? [{ name: 'NIFI_ZOOKEEPER_CONNECT_STRING', value: zkAddress }] : []),
      { name: 'POD_IPS', valueFrom: { fieldRef: { fieldPath: 'status.podIPs' } } },
      ...login.env,
      ...node.levels.toReversed().flatMap((level) => level.additionalNifiEnvs),
    ],
    ports: listenersConfig.internalListeners.map((listener) => ({
      name: portName(listener),
      containerPort: listener.containerPort,
      protocol: listener.protocol,
    })),
    resources: node.get('resourcesRequirements') ?? { requests: DEFAULT_SIZE, limits: DEFAULT_SIZE },
    volumeMounts,
    // Recovering large repositories can take many minutes.
    startupProbe: pod.livenessProbe ? undefined : { tcpSocket, periodSeconds: 5, failureThreshold: 720 },
    readinessProbe: pod.readinessProbe ?? { tcpSocket, periodSeconds: 5, timeoutSeconds: 5 },
    livenessProbe: pod.livenessProbe ?? {
      tcpSocket,
      periodSeconds: 60,
      timeoutSeconds: 20,
      failureThreshold: 5,
    },
    lifecycle: { preStop: { exec: { command: ['bash', '-c', '"$NIFI_HOME/bin/nifi.sh" stop'] } } },
  };
}
