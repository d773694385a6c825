import { type KubeObject, nameOf } from '../../kube/object.ts';
import { formatPath, type Path } from '../notice.ts';
import type { Resource } from '../operator.ts';
import type { Desired } from '../render/render.ts';
import { differences } from './differences.ts';

/** A resource and the documents that are applied with it. */
export interface Proposal {
  resource: Resource;
  documents: KubeObject[];
}

/** Each costs a rendering. */
const MOST_SUSPECTS = 64;

function withValue<T>(whole: T, [key, ...rest]: Path, value: unknown): T {
  if (key === undefined) return value as T;
  const inner = withValue((whole as Record<string, unknown>)[key], rest, value);
  return (Array.isArray(whole) ? whole.with(Number(key), inner) : { ...whole, [key]: inner }) as T;
}

/** The proposal with each one of its changes left out. */
function suspects({ resource, documents }: Proposal, live: Resource): [name: string, without: Proposal][] {
  const stated = ({ spec, metadata: { labels = {}, annotations = {} } }: Resource): object => ({
    spec,
    metadata: { labels, annotations },
  });
  const fields = differences(stated(live), stated(resource), false).map(
    ({ path, from }): [string, Proposal] => [
      formatPath(path),
      { resource: withValue(resource, path, from), documents },
    ],
  );
  const inputs = documents.map((document): [string, Proposal] => [
    nameOf(document),
    { resource, documents: documents.filter((other) => other !== document) },
  ]);
  return [...fields, ...inputs].slice(0, MOST_SUSPECTS);
}

/** By workload, the changes without which its pods would be rendered otherwise. */
export async function causesOfRestarts(
  proposal: Proposal,
  live: Resource,
  desired: Desired,
  render: (proposal: Proposal) => Promise<Desired | undefined>,
): Promise<Map<string, string[]>> {
  const revisions = new Map(desired.workloads.map(({ object, revision }) => [nameOf(object), revision]));
  const causes = new Map<string, string[]>();
  for (const [suspect, without] of suspects(proposal, live)) {
    for (const { object, revision } of (await render(without))?.workloads ?? []) {
      const workload = nameOf(object);
      if (revisions.get(workload) !== revision)
        causes.set(workload, [...(causes.get(workload) ?? []), suspect]);
    }
  }
  return causes;
}
