import type { Client } from '../../kube/client.ts';
import { hasCode } from '../../kube/errors.ts';
import { type DataObject, type Kind, kindId, objectId } from '../../kube/kinds.ts';
import { type KubeObject, keyOf } from '../../kube/object.ts';
import type { Operator, Resource } from '../operator.ts';
import { documentSources } from '../render/offline.ts';
import type { Sources } from '../render/sources.ts';
import { trimOwned } from '../run/trim.ts';
import { ownedKinds, selectorOf } from '../watched.ts';

/** The cluster as one-off reads see it. Each read is made once, however many resources ask. */
export class Snapshot {
  readonly client: Client;
  readonly #answers = new Map<string, Promise<unknown>>();

  constructor(client: Client) {
    this.client = client;
  }

  /** The objects with a resource's labels, from one listing of each kind in `scope`, or in every namespace. */
  async labelled(
    operator: Operator,
    { metadata }: Resource,
    scope: string | undefined,
  ): Promise<KubeObject[]> {
    const index = await this.#once(`owned/${operator.api.group}/${operator.api.kind}/${scope}`, async () => {
      const lists = await Promise.all(
        ownedKinds(operator).map((kind) => this.#list(kind, scope, selectorOf(operator))),
      );
      const byOwner = new Map<string, KubeObject[]>();
      for (const object of lists.flatMap((list) => list ?? [])) {
        const key = keyOf({
          namespace: object.metadata.namespace,
          name: object.metadata.labels?.[operator.labels.owner] ?? '',
        });
        byOwner.set(key, [...(byOwner.get(key) ?? []), object.kind === 'Pod' ? object : trimOwned(object)]);
      }
      return byOwner;
    });
    return index.get(keyOf(metadata)) ?? [];
  }

  /** The cluster's inputs, as they will be once `documents` are applied. */
  sources(operator: Operator, documents: KubeObject[], home: string): Sources {
    const files = documentSources(documents, home);
    return {
      complete: true,
      data: async (kind, address): Promise<DataObject | undefined> => {
        const live = await this.#once(objectId(kind, keyOf(address)), () => this.client.get(kind, address));
        const file = await files.data(kind, address);
        return file ? { ...file, metadata: live?.metadata ?? file.metadata } : live;
      },
      read: async <T extends KubeObject>(kind: Kind<T>, namespace: string | undefined, name?: string) => {
        const { labelSelector } = operator.reads?.find((read) => kindId(read.kind) === kindId(kind)) ?? {};
        const live = (await this.#list(kind, namespace, labelSelector)) ?? [];
        const all = [
          ...live.filter(({ metadata }) => !name || metadata.name === name),
          ...(await files.read(kind, namespace, name)),
        ];
        return [...new Map(all.map((object) => [object.metadata.name, object])).values()];
      },
      serves: async (kind) => (await this.#list(kind, home, selectorOf(operator))) !== undefined,
    };
  }

  /** Resolves to undefined for a kind that is not served. */
  #list<T extends KubeObject>(
    kind: Kind<T>,
    namespace: string | undefined,
    labelSelector?: string,
  ): Promise<T[] | undefined> {
    return this.#once(objectId(kind, `${namespace}?${labelSelector}`), () =>
      this.client.list(kind, { namespace, labelSelector, limit: 2000 }).catch((error) => {
        if (hasCode(error, 404)) return undefined;
        throw error;
      }),
    );
  }

  #once<T>(question: string, ask: () => Promise<T>): Promise<T> {
    const answer = this.#answers.get(question) ?? ask();
    this.#answers.set(question, answer);
    return answer as Promise<T>;
  }
}
