import type { Api, Operator } from '../engine/operator.ts';
import { groupOf } from '../kube/kinds.ts';
import { type Manifest, readManifests } from '../kube/manifest.ts';
import type { FileFlags } from './flags.ts';
import { complain } from './terminal.ts';

type Flags = FileFlags & { namespace?: string };

function isOf(api: Api, { object }: Manifest): boolean {
  return api.kind === object.kind && api.group === groupOf(object.apiVersion);
}

/** Why a document that looks like ours is not. */
function nearMiss({ object, source }: Manifest, apis: Api[]): string[] {
  const namesake = apis.find(({ kind }) => kind === object.kind);
  if (namesake) return [`${source}: skipped, since our ${object.kind} is in the API group ${namesake.group}`];
  const known = apis.filter(({ group }) => group === groupOf(object.apiVersion)).map(({ kind }) => kind);
  if (known.length === 0) return [];
  return [`${source}: skipped ${object.kind}, since of that API group we run only ${known.join(', ')}`];
}

/** Reads `-f`, and applies `-n` as kubectl does. */
export async function readFiles({ filename = [], recursive, namespace }: Flags): Promise<Manifest[]> {
  if (filename.length === 0)
    throw new Error('name a file or a folder with -f, or pass -f - for standard input');
  const documents = await readManifests(filename, { recursive });
  if (documents.length === 0) {
    throw new Error(
      `there are no objects in ${filename.map((name) => (name === '-' ? 'standard input' : name)).join(', ')}`,
    );
  }
  for (const { source, object } of documents) {
    const own = object.metadata.namespace;
    if (namespace && own && own !== namespace) {
      throw new Error(`${source}: its namespace is ${own}, but -n says ${namespace}; drop one`);
    }
    object.metadata.namespace = own || namespace;
  }
  return documents;
}

/** Tells of what looks like ours but would be passed over. */
export function checkKinds(documents: Manifest[], operators: Operator[]): Manifest[] {
  const apis = operators.flatMap(({ api, companions = [] }) => [api, ...companions]);
  const misses = documents.flatMap((document) => {
    const api = apis.find((each) => isOf(each, document));
    if (!api) return nearMiss(document, apis);
    const served = api.versions.map((version) => `${api.group}/${version}`);
    if (served.includes(document.object.apiVersion)) return [];
    throw new Error(`${document.source}: apiVersion must be ${served.join(' or ')}`);
  });
  const anyOfOurs = documents.some((document) => apis.some((api) => isOf(api, document)));
  if (!anyOfOurs && misses.length > 0) throw new Error(misses.join('\n'));
  for (const miss of misses) complain('warning', miss);
  if (!anyOfOurs)
    complain(
      'warning',
      `nothing in the files is one of: ${[...new Set(apis.map(({ kind }) => kind))].join(', ')}`,
    );
  return documents;
}

export async function readDocuments(flags: Flags, operators: Operator[]): Promise<Manifest[]> {
  return checkKinds(await readFiles(flags), operators);
}
