import type { k8s, Labels } from '../../../index.ts';
import type { Installation } from '../model/installation.ts';
import { expandAll, type Scope } from '../model/scope.ts';

export interface Tags {
  labels: Labels;
  annotations: Labels;
}

/** The labels and annotations of an object: the installation's, then its template's, then `own` labels. */
export function metadataOf(
  chi: Installation,
  scope: Scope,
  own: Labels = {},
  template?: k8s.V1ObjectMeta,
): Tags {
  const labels = chi.inputs.overlay(chi.metadata.labels, template?.labels, scope.selector, own);
  return expandAll({ labels, annotations: { ...chi.metadata.annotations, ...template?.annotations } }, scope);
}
