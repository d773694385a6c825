import { type DataObject, groupOf, isKind, type Kind } from '../../kube/kinds.ts';
import type { KubeObject } from '../../kube/object.ts';
import { Live } from '../live.ts';
import type { Notice } from '../notice.ts';
import type { Operator, Resource } from '../operator.ts';
import type { Environment } from '../options.ts';
import { RECORD_VERSION } from '../record.ts';
import { withPodMetadata } from './pod-spec.ts';
import { render } from './render.ts';
import type { Sources } from './sources.ts';

export interface Offline {
  objects: KubeObject[];
  notices: Notice[];
  warnings: string[];
}

export function operatorFor(operators: Operator[], object: KubeObject): Operator | undefined {
  return operators.find(({ api }) => api.kind === object.kind && api.group === groupOf(object.apiVersion));
}

/** Documents as the inputs of a rendering. Those without a namespace are taken to be in `home`. */
export function documentSources(documents: KubeObject[], home: string): Sources {
  const read = <T extends KubeObject>(kind: Kind<T>, namespace: string | undefined, name?: string): T[] =>
    documents
      .filter((document) => isKind(document, kind))
      .filter(({ metadata }) => namespace === undefined || (metadata.namespace ?? home) === namespace)
      .filter(({ metadata }) => name === undefined || metadata.name === name);
  return {
    complete: false,
    read,
    data: (kind, { namespace, name }): DataObject | undefined => read(kind, namespace, name)[0],
    serves: () => undefined,
  };
}

/** The objects of a new resource, with no cluster. `others` are what it may refer to. */
export async function renderOffline(
  operator: Operator,
  document: KubeObject,
  others: KubeObject[],
  environment: Environment = {},
): Promise<Offline> {
  const namespace = document.metadata.namespace ?? 'default';
  const metadata = { ...document.metadata, namespace, uid: undefined };
  const resource: Resource = { ...document, metadata, spec: document.spec, status: undefined };
  const desired = await render(operator, {
    resource,
    record: { version: RECORD_VERSION },
    live: new Live(resource, []),
    sources: documentSources(others, namespace),
    environment,
    now: Date.now(),
  });
  const workloads = desired.workloads.flatMap(({ object: bare, incidental, claims, stopped }) => {
    const object = withPodMetadata(bare, incidental);
    if (!stopped) return [...claims, object];
    return object.kind === 'Pod' ? claims : [...claims, { ...object, spec: { ...object.spec, replicas: 0 } }];
  });
  const objects = [
    ...desired.objects,
    ...new Map(workloads.map((each) => [each.kind + each.metadata.name, each])).values(),
  ];
  const warnings = [...desired.warnings, ...desired.findings.map(({ message }) => message)];
  return { objects, notices: desired.notices, warnings };
}
