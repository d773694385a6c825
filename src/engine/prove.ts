import type { Client } from '../kube/client.ts';
import { hasCode, messageOf } from '../kube/errors.ts';
import type { Kind } from '../kube/kinds.ts';
import type { KubeObject } from '../kube/object.ts';

/** Throws unless the API server would create `object` if its name were free. Nothing is stored. */
export async function prove(client: Client, kind: Kind, object: KubeObject): Promise<void> {
  try {
    await client.create(kind, object, { dryRun: true });
  } catch (error) {
    // The name is checked last. Quota counts the object that is to make way, and only its text tells it apart.
    const overQuota = hasCode(error, 403) && messageOf(error).includes('exceeded quota');
    if (!hasCode(error, 409) && !overQuota) throw error;
  }
}
