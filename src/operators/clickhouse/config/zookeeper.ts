import { element, optionalElement, type XmlElement } from '../../../index.ts';
import type { Installation } from '../model/installation.ts';
import type { Cluster } from '../model/layout.ts';
import { isOn } from '../schema/values.ts';

function bit(on: boolean | undefined): number | undefined {
  return on === undefined ? undefined : Number(on);
}

/** `<zookeeper>` and `<distributed_ddl>`, or nothing for a cluster without an ensemble. */
export function zookeeperElements(chi: Installation, cluster: Cluster): [XmlElement, XmlElement] | [] {
  const own = cluster.spec.zookeeper;
  const ensemble = own?.nodes?.length ? own : chi.spec.configuration?.zookeeper;
  if (!ensemble?.nodes?.length) return [];
  const nodes = ensemble.nodes.map(({ host, port = 2181, secure, availabilityZone }) =>
    element('node', [
      element('host', host),
      element('port', port),
      optionalElement('secure', bit(isOn(secure))),
      optionalElement('availability_zone', availabilityZone),
    ]),
  );
  const options = (['session_timeout_ms', 'operation_timeout_ms', 'root', 'identity'] as const).map((key) =>
    optionalElement(key, ensemble[key] || own?.[key] || undefined),
  );
  return [
    element('zookeeper', [
      ...new Map(nodes.map((node) => [JSON.stringify(node), node])).values(),
      ...options,
      optionalElement('use_compression', bit(isOn(own?.use_compression ?? ensemble.use_compression))),
    ]),
    element('distributed_ddl', [
      element('path', `/clickhouse/${chi.name}/task_queue/ddl`),
      optionalElement('profile', chi.spec.defaults?.distributedDDL?.profile || undefined),
    ]),
  ];
}
