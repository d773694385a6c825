import { isDeepStrictEqual } from 'node:util';
import { hasCode } from '../../kube/errors.ts';
import { kinds, type Pod } from '../../kube/kinds.ts';
import type { KubeObject, Labels } from '../../kube/object.ts';
import type { Marks, Member } from '../hooks.ts';
import type { Runtime } from './pass.ts';
import { trimRead } from './trim.ts';

function changes(has: Labels = {}, wanted: Marks['labels'] = {}): Marks['labels'] {
  const differing = Object.entries(wanted).filter(([key, value]) => (has[key] ?? null) !== value);
  return differing.length > 0 ? Object.fromEntries(differing) : undefined;
}

function marksOn({ metadata: { labels, annotations = {} } }: Pod): unknown {
  return [labels, annotations];
}

/**
 * Writes the marks that a member's pod lacks, and brings `member` up to date. It throws if the pod has labels
 * or annotations that the caller did not see, so that no role is given from a stale cache.
 */
export async function mark(
  { client, watches, wake }: Runtime,
  key: string,
  member: Member,
  marks: Marks,
): Promise<void> {
  const { pod } = member;
  if (!pod) return;
  const patch = async (
    body: { metadata?: Record<string, unknown>; status?: object },
    subresource?: string,
  ): Promise<void> => {
    const metadata = { ...body.metadata, uid: pod.metadata.uid };
    member.pod = await client.patch(
      kinds.Pod,
      pod.metadata,
      { ...body, metadata },
      { subresource, strategic: true },
    );
    member.labels = member.pod.metadata.labels ?? {};
    watches.put(member.pod);
    // The answer may hold others' changes too, which the watch will now not report.
    if (body.metadata?.resourceVersion !== pod.metadata.resourceVersion) wake(key);
  };

  const labels = changes(pod.metadata.labels, marks.labels);
  const annotations = changes(pod.metadata.annotations, marks.annotations);
  /** A pod that is gone has lost every mark. What matters then is the pod that has its name, if one has. */
  const inPlaceOf = (successor: KubeObject | undefined): void => {
    if (changes(successor?.metadata.labels, labels) || changes(successor?.metadata.annotations, annotations))
      throw new Error(`pod ${member.name} is gone`);
  };
  const relabel = async ({ metadata: { resourceVersion } }: Pod): Promise<void> => {
    if (watches.sawGo(pod)) return inPlaceOf(watches.namesake(pod));
    try {
      await patch({ metadata: { labels, annotations, resourceVersion } });
    } catch (error) {
      if (!hasCode(error, 404, 409)) throw error;
      if (watches.sawGo(pod)) return inPlaceOf(watches.namesake(pod));
      const now = hasCode(error, 409) ? await client.get(kinds.Pod, pod.metadata) : undefined;
      if (!now || now.metadata.uid !== pod.metadata.uid) return inPlaceOf(now);
      if (isDeepStrictEqual(marksOn(trimRead(now)), marksOn(pod))) return relabel(now);
      watches.put(now);
      throw new Error(`pod ${member.name} changed while it was being marked`);
    }
  };
  if (labels || annotations) await relabel(pod);

  const conditions = Object.entries(marks.conditions ?? {})
    .map(([type, holds]) => ({
      type,
      status: holds ? 'True' : 'False',
      lastTransitionTime: new Date().toISOString(),
    }))
    .filter(
      ({ type, status }) =>
        !pod.status?.conditions?.some((has) => has.type === type && has.status === status),
    );
  if (conditions.length > 0) await patch({ status: { conditions } }, 'status');
}
