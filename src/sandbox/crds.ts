import type { Client } from '../kube/client.ts';
import { kinds } from '../kube/kinds.ts';
import type { Condition, KubeObject } from '../kube/object.ts';
import { eventually } from './eventually.ts';

/** Applies CRDs and waits until they are served. */
export async function installCrds(client: Client, crds: KubeObject[]): Promise<void> {
  await Promise.all(
    crds.map(async (crd) => {
      await client.apply(kinds.CustomResourceDefinition, crd);
      await eventually(async () => {
        const live = await client.get(kinds.CustomResourceDefinition, crd.metadata);
        const { conditions } = (live?.status ?? {}) as { conditions?: Condition[] };
        if (conditions?.some(({ type, status }) => type === 'Established' && status === 'True')) return;
        throw new Error(`The CRD ${crd.metadata.name} is not established: ${JSON.stringify(conditions)}`);
      });
    }),
  );
}
