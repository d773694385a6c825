import type { Inputs } from '../../../index.ts';
import type { Cluster } from '../schema/cluster.ts';
import type { Listener } from '../schema/network.ts';
import type { Node } from './node.ts';

export type Ports = ReadonlyMap<Listener['type'], number>;

const LISTENERS = 'spec.listenersConfig.internalListeners';

export function portName(listener: Listener): string {
  return listener.name.replaceAll('_', '');
}

function rejectRepeats(listeners: Listener[], inputs: Inputs): void {
  const seen = new Map<string, Listener>();
  for (const listener of listeners) {
    const { containerPort, protocol, type } = listener;
    const traits = [`name ${portName(listener)}`, `port ${containerPort}/${protocol}`];
    for (const trait of type ? [...traits, `type ${type}`] : traits) {
      const other = seen.get(trait);
      if (other)
        inputs.reject([listener], `the earlier listener ${other.name} has the ${trait} too; change one`);
      seen.set(trait, listener);
    }
  }
}

/** The port of each type of listener, once it is certain that NiFi can start with them. */
export function portsOf({ spec }: Cluster, nodes: Node[], inputs: Inputs): Ports {
  const { internalListeners: listeners, sslSecrets } = spec.listenersConfig;
  rejectRepeats(listeners, inputs);
  const ports = new Map(listeners.map(({ type, containerPort }) => [type, containerPort]));
  if (sslSecrets && !ports.has('https')) inputs.reject(LISTENERS, 'needs one of type https, for sslSecrets');
  if (!sslSecrets && !ports.has('http')) {
    inputs.reject(LISTENERS, 'needs one of type http, or one of type https and listenersConfig.sslSecrets');
  }
  if (!ports.has('cluster') && nodes.some((node) => node.clustered)) {
    inputs.reject(LISTENERS, 'needs one of type cluster, on which the nodes talk to each other');
  }

  const ignoreType = (type: Listener['type'], reason: string): void => {
    const listener = listeners.find((each) => each.type === type);
    if (listener) inputs.ignore([listener, 'type'], reason);
    ports.delete(type);
  };
  if (sslSecrets) ignoreType('http', 'NiFi serves HTTP or HTTPS, and with sslSecrets it is HTTPS');
  else ignoreType('https', 'there is no HTTPS without listenersConfig.sslSecrets');
  if (nodes.some((node) => node.version?.major === 2)) {
    ignoreType(
      'prometheus',
      'NiFi 2 serves metrics only on its web port, at /nifi-api/flow/metrics/prometheus',
    );
  }
  return ports;
}
