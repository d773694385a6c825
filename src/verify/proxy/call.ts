import type { Exchange } from '../result.ts';

/** A request for objects, as opposed to discovery or health. */
export interface Call {
  method: string;
  /** Without the query. */
  path: string;
  verb: Exchange['verb'];
  apiVersion: string;
  plural: string;
  namespace?: string;
  name?: string;
  subresource?: string;
  watch: boolean;
  dryRun: boolean;
}

const VERBS: Record<string, Call['verb']> = {
  POST: 'create',
  PUT: 'update',
  PATCH: 'update',
  DELETE: 'delete',
};
const RESOURCE_PATH =
  /^\/(?:api\/(?<core>v1)|apis\/(?<grouped>[^/]+\/[^/]+))(?<watch>\/watch)?(?:\/namespaces\/(?<namespace>[^/]+))?\/(?<plural>[^/]+)(?:\/(?<name>[^/]+))?(?:\/(?<subresource>.+))?$/;

export function parseCall(method: string, url: string): Call | undefined {
  const { pathname, searchParams } = new URL(url, 'https://proxy');
  const parts = RESOURCE_PATH.exec(pathname)?.groups;
  if (!parts?.plural) return undefined;
  const { core, grouped, namespace, plural, name, subresource } = parts;
  const evicts = subresource === 'eviction';
  return {
    method,
    path: pathname,
    verb: evicts ? 'delete' : (VERBS[method] ?? 'read'),
    apiVersion: core ?? grouped ?? '',
    plural,
    namespace,
    name,
    subresource,
    watch: Boolean(parts.watch) || /^(true|1)$/i.test(searchParams.get('watch') ?? ''),
    dryRun: searchParams.has('dryRun'),
  };
}

/** Leader election and questions about permissions are sent as writes, and are no work on a resource. */
export function isHousekeeping({ plural, apiVersion }: Call): boolean {
  return plural === 'leases' || /^(authentication|authorization)\.k8s\.io\//.test(apiVersion);
}

/** An Accept header without the binary encodings. Every client falls back on JSON, which the proxy can read. */
export function acceptingJson(accept = ''): string {
  const types = accept
    .split(',')
    .map((type) => type.replace(/application\/(vnd\.kubernetes\.protobuf|cbor(-seq)?)/, 'application/json'));
  return [...new Set(types)].join(',') || 'application/json';
}
