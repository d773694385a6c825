import type { Client } from '../../kube/client.ts';
import { kinds, type Pod } from '../../kube/kinds.ts';

export type Values = Map<string, Buffer>;

/** What a pod's environment and volumes draw on. It reads the API, since a cache may be behind the pod. */
export class Sources {
  readonly #client: Client;
  readonly #pod: () => Pod;

  constructor(client: Client, pod: () => Pod) {
    this.#client = client;
    this.#pod = pod;
  }

  /** The entries of a ConfigMap or Secret, or those in `keys`. What is missing must be optional. */
  async read(
    kind: 'ConfigMap' | 'Secret',
    { name = '', optional }: { name?: string; optional?: boolean },
    keys?: string[],
  ): Promise<Values> {
    const object = await this.#client.get(kinds[kind], { namespace: this.#pod().metadata.namespace, name });
    if (!object && !optional) throw new Error(`${kind.toLowerCase()} "${name}" not found`);
    const decode = (data: unknown, encoding: BufferEncoding): [string, Buffer][] =>
      Object.entries(data ?? {}).map(([key, value]) => [key, Buffer.from(value as string, encoding)]);
    const values = new Map([
      ...decode(object?.data, kind === 'Secret' ? 'base64' : 'utf8'),
      ...decode(object?.binaryData, 'base64'),
    ]);
    const missing = keys?.find((key) => !values.has(key));
    if (missing && !optional) throw new Error(`couldn't find key ${missing} in ${kind} ${name}`);
    return values;
  }

  /** A field of the pod, as the downward API gives it. */
  field(path: string): string {
    const pod = this.#pod();
    const [, section = '', field = '', key] = /^(\w+)\.(\w+)(?:\['(.+)'\])?$/.exec(path) ?? [];
    const value = (pod[section] as Record<string, unknown> | undefined)?.[field] ?? '';
    if (key !== undefined) return (value as Record<string, string>)[key] ?? '';
    if (Array.isArray(value)) return value.map(({ ip }) => ip).join(',');
    if (typeof value !== 'object') return String(value);
    return Object.entries(value)
      .map(([name, text]) => `${name}=${JSON.stringify(text)}`)
      .join('\n');
  }
}
