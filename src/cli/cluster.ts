import { Client } from '../kube/client.ts';
import { loadConnection } from '../kube/kubeconfig.ts';
import type { ClusterFlags } from './flags.ts';

/** Lends `work` a client and the namespace that the flags mean. */
export async function withCluster<T>(
  flags: ClusterFlags,
  work: (client: Client, namespace: string) => Promise<T>,
): Promise<T> {
  const connection = await loadConnection(flags);
  // Not the engine's manager: what a command sets belongs to the user.
  const client = new Client(connection, { fieldManager: 'keelson-cli', userAgent: 'keelson-cli' });
  try {
    return await work(client, flags.namespace || connection.namespace);
  } finally {
    await client.close();
  }
}
