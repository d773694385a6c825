import type { Labels, Metadata } from '../kube/object.ts';
import { stamps } from './annotations.ts';

/** A child that carries one of these looks to its tool like something that it applied, and gets pruned. */
const TOOL_KEYS =
  /^(?:app\.kubernetes\.io\/(?:instance|managed-by)$|(?:[\w-]+\.)*(?:argoproj\.io|fluxcd\.io|helm\.sh|k14s\.io|keelson\.dev|(?:kubectl|applyset)\.kubernetes\.io|config\.k8s\.io)\/)/;

function withoutToolKeys(map: Labels = {}): Labels {
  return Object.fromEntries(Object.entries(map).filter(([key]) => !TOOL_KEYS.test(key)));
}

/** A resource's labels and annotations that are safe to copy to its objects. */
export function inheritable(metadata: Metadata): { labels: Labels; annotations: Labels } {
  return { labels: withoutToolKeys(metadata.labels), annotations: withoutToolKeys(metadata.annotations) };
}

/** Annotations for a claim or claim template that the spec explicitly says to delete with its member. */
export const deleteWithMember: Labels = { [stamps.reclaim]: 'Delete' };
