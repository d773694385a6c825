import type { Client } from './client.ts';
import { hasCode } from './errors.ts';
import { groupOf, type Kind } from './kinds.ts';

interface ResourceList {
  resources: { name: string; kind: string; namespaced: boolean }[];
}

interface GroupList {
  groups: { versions: { groupVersion: string }[] }[];
}

/** Finds where the API serves a kind. It remembers what it found, and asks again for what it did not. */
export class Discovery {
  readonly #client: Client;
  readonly #found = new Map<string, Kind>();

  constructor(client: Client) {
    this.#client = client;
  }

  /** The kind of an object, or one named as `Pod` or `Service.serving.knative.dev`. The core group goes first. */
  async kind(wanted: string | { apiVersion: string; kind: string }): Promise<Kind> {
    const key = typeof wanted === 'string' ? wanted : `${wanted.kind} in ${wanted.apiVersion}`;
    const kind =
      this.#found.get(key) ??
      (await (typeof wanted === 'string'
        ? this.#search(wanted)
        : this.#lookIn(wanted.apiVersion, wanted.kind)));
    if (!kind)
      throw new Error(`The cluster serves no ${key}. Check the name, and that its CRD is installed.`);
    this.#found.set(key, kind);
    return kind;
  }

  async #search(text: string): Promise<Kind | undefined> {
    const [name = '', group] = text.split(/\.(.*)/);
    const core = group ? undefined : await this.#lookIn('v1', name);
    if (core) return core;
    const apiVersions = (await this.#get<GroupList>('/apis')).groups
      .flatMap(({ versions }) => versions.map(({ groupVersion }) => groupVersion))
      .filter((apiVersion) => !group || groupOf(apiVersion) === group);
    for (const apiVersion of apiVersions) {
      const kind = await this.#lookIn(apiVersion, name);
      if (kind) return kind;
    }
    return undefined;
  }

  async #lookIn(apiVersion: string, kind: string): Promise<Kind | undefined> {
    try {
      const { resources } = await this.#get<ResourceList>(
        apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`,
      );
      const found = resources.find((resource) => resource.kind === kind && !resource.name.includes('/'));
      return found && { apiVersion, kind, plural: found.name, clusterScoped: !found.namespaced };
    } catch (error) {
      // 503 is an aggregated API whose server is down.
      if (hasCode(error, 404, 503)) return undefined;
      throw error;
    }
  }

  async #get<T>(path: string): Promise<T> {
    return (await (await this.#client.transport.send({ method: 'GET', path })).json()) as T;
  }
}
