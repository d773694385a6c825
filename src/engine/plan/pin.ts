import { nameOf } from '../../kube/object.ts';
import { stamps } from '../annotations.ts';
import type { TemplateEntry } from '../record.ts';
import type { FinishedWorkload } from '../render/finish.ts';
import { type Template, templateOf, type WorkloadObject } from '../render/pod-spec.ts';
import type { Situation } from './draft.ts';

export function revisionOf(template: Template): string {
  return template.metadata?.annotations?.[stamps.revision] ?? '';
}

/**
 * Decides which pod template a workload uses. The live one stays, pinned, if it was adopted, or if it differs
 * from the rendering although no input has changed: then it is the rendering that changed.
 */
export function chooseTemplate(
  { record, desired }: Situation,
  { object, revision: rendered }: FinishedWorkload,
  live: WorkloadObject | undefined,
): TemplateEntry {
  if (!live) return { rendered, inUse: rendered };
  const inUse = revisionOf(templateOf(live));
  const known = record.templates?.[nameOf(object)];
  const pinned = known
    ? known.inUse === inUse && (known.rendered === rendered || record.inputs === desired.inputs)
    : inUse === '';
  return { rendered, inUse: pinned ? inUse : rendered };
}

export function isPinned({ rendered, inUse }: TemplateEntry): boolean {
  return rendered !== inUse;
}
