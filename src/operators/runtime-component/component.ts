import {
  type Inputs,
  inheritable,
  type Kind,
  type KubeObject,
  type Labels,
  type Resource,
} from '../../index.ts';
import { optional } from './apis.ts';
import type { ComponentSpec } from './schema.ts';

export const NAME_LABEL = 'rc.app.stacks/name';
export const PART_OF_LABEL = 'app.kubernetes.io/part-of';
export const APP_CONTAINER = 'app';

/** What every part of the rendering starts from. */
export interface Component {
  resource: Resource<ComponentSpec>;
  name: string;
  namespace: string;
  spec: ComponentSpec;
  inputs: Inputs;
  openShift: boolean;
  selector: Labels;
  /** The labels that follow from the name and the spec. */
  labels: Labels;
  /** The resource's own labels and annotations, which its objects get too. */
  copied: { labels: Labels; annotations: Labels };
}

/** Where OpenShift's console looks for an image's origin. */
const CONSOLE_ANNOTATIONS = {
  'image.opencontainers.org/source': 'app.openshift.io/vcs-uri',
  'image.opencontainers.org/revision': 'app.openshift.io/vcs-ref',
};

export function componentOf(resource: Resource<ComponentSpec>, inputs: Inputs): Component {
  const { name, namespace } = resource.metadata;
  const { spec } = resource;
  const openShift = inputs.serves(optional.Route) === true;
  const copied = inheritable(resource.metadata);
  for (const [from, to] of Object.entries(CONSOLE_ANNOTATIONS)) {
    if (openShift && copied.annotations[from]) copied.annotations[to] = copied.annotations[from];
  }
  const selector = { 'app.kubernetes.io/instance': name };
  const labels = {
    ...selector,
    [NAME_LABEL]: name,
    'app.kubernetes.io/managed-by': 'runtime-component-operator',
    [PART_OF_LABEL]: spec.applicationName || copied.labels[PART_OF_LABEL] || name,
    ...(spec.applicationVersion && { 'app.kubernetes.io/version': spec.applicationVersion }),
  };
  copied.labels = {
    'app.kubernetes.io/name': name,
    'app.kubernetes.io/component': 'backend',
    ...copied.labels,
  };
  return { resource, name, namespace, spec, inputs, openShift, selector, labels, copied };
}

export function labelsOf({ copied, labels }: Component): Labels {
  return { ...copied.labels, ...labels };
}

/** The head of one of the component's objects, which is named after it unless `metadata` says otherwise. */
export function headOf(
  component: Component,
  { apiVersion, kind }: Kind,
  metadata: { name?: string; labels?: Labels; annotations?: Labels } = {},
): KubeObject {
  return {
    apiVersion,
    kind,
    metadata: {
      name: metadata.name ?? component.name,
      labels: { ...labelsOf(component), ...metadata.labels },
      annotations: { ...component.copied.annotations, ...metadata.annotations },
    },
  };
}

/** The component's live object of this kind that is named after it. */
export function liveOf<T extends KubeObject>({ inputs, name }: Component, kind: Kind<T>): T | undefined {
  return inputs.live(kind).find(({ metadata }) => metadata.name === name);
}

export function commaSeparated(list: string | undefined): string[] {
  return [...new Set(list?.split(',').map((item) => item.trim()))].filter(Boolean);
}
