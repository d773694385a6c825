/** A NiFi cluster without TLS. */
export const nifiOf = (nodes: number): object => ({
  apiVersion: 'nifi.konpyutaika.com/v1',
  kind: 'NifiCluster',
  metadata: { name: 'flows' },
  spec: {
    clusterImage: 'apache/nifi:1.28.1',
    zkAddress: 'zk:2181',
    listenersConfig: {
      internalListeners: [
        { name: 'http', type: 'http', containerPort: 8080 },
        { name: 'cluster', type: 'cluster', containerPort: 6007 },
      ],
    },
    nodes: Array.from({ length: nodes }, (_, id) => ({ id })),
  },
});
