import { type Api, kindOf, type Operator, type Resource } from '../engine/operator.ts';
import type { EngineStatus } from '../engine/status/format.ts';
import type { Client, ListOptions } from '../kube/client.ts';
import { hasCode } from '../kube/errors.ts';

/** What a command line names: all resources of some kinds, or the one with this name. */
export interface Target {
  operators: Operator[];
  name?: string;
}

export interface Found {
  operator: Operator;
  resource: Resource & { status?: EngineStatus };
}

/** `dragonfly/cache`, as the command line takes it. */
export function labelOf({ operator, resource }: Found): string {
  return `${operator.api.kind.toLowerCase()}/${resource.metadata.name}`;
}

function answersTo({ kind, plural, shortNames = [], group, versions }: Api, word: string): boolean {
  const suffixes = ['', `.${group}`, ...versions.map((version) => `.${version}.${group}`)];
  return [kind.toLowerCase(), plural, ...shortNames].some((name) =>
    suffixes.some((suffix) => word.toLowerCase() === name + suffix),
  );
}

/** Takes kubectl's `KIND`, `KIND NAME...` and `KIND/NAME...`, and a bare `NAME` of any kind. */
export function parseTargets(operators: Operator[], words: string[]): Target[] {
  const ofKind = (word: string): Operator[] => operators.filter(({ api }) => answersTo(api, word));
  const [first, ...names] = words;
  if (first === undefined) return [{ operators }];
  const leading = first.split(',').map(ofKind);
  if (leading.every((matches) => matches.length > 0)) {
    return (names.length > 0 ? names : [undefined]).map((name) => ({ operators: leading.flat(), name }));
  }
  return words.map((word) => {
    const [, kind, name] = /^(?:([^/]+)\/)?([^/]+)$/.exec(word) ?? [];
    if (!name) throw new Error(`"${word}" names no resource; write KIND/NAME`);
    if (!kind) return { operators, name };
    if (ofKind(kind).length > 0) return { operators: ofKind(kind), name };
    const known = [...new Set(operators.map(({ api }) => api.kind.toLowerCase()))];
    throw new Error(`there is no kind "${kind}"; choose from: ${known.join(', ')}`);
  });
}

export function nameSelector({ name }: Target): string | undefined {
  return name && `metadata.name=${name.replace(/[\\,=]/g, '\\$&')}`;
}

export interface Listing {
  found: Found[];
  /** The kinds that could be listed. */
  listed: Operator[];
}

/** Skips the kinds that are absent or forbidden, unless all are. A name that matches nothing is an error. */
export async function find(client: Client, target: Target, scope: ListOptions): Promise<Listing> {
  const options = { ...scope, fieldSelector: nameSelector(target), limit: 2000 };
  const listed: Operator[] = [];
  let forbidden: unknown;
  const lists = target.operators.map(async (operator): Promise<Found[]> => {
    try {
      const resources = await client.list(kindOf(operator.api), options);
      listed.push(operator);
      return resources.map((resource) => ({ operator, resource }));
    } catch (error) {
      if (hasCode(error, 403)) forbidden = error;
      else if (!hasCode(error, 404)) throw error;
      return [];
    }
  });
  const found = (await Promise.all(lists)).flat();
  const [only, ...others] = new Set(target.operators.map(({ api }) => api.kind));
  const kind = others.length === 0 ? only : 'resource';
  if (listed.length === 0) {
    throw (
      forbidden ?? new Error(`the cluster has no ${kind} CRD of ours; apply the output of "manifests --crds"`)
    );
  }
  if (target.name && found.length === 0) {
    const place = scope.namespace ? `namespace ${scope.namespace}` : 'any namespace';
    throw new Error(`there is no ${kind} named "${target.name}" in ${place}`);
  }
  return { found, listed };
}
