import { kinds } from '../../kube/kinds.ts';
import type { KubeObject } from '../../kube/object.ts';
import type { Api, Operator } from '../operator.ts';
import { type JsonSchema, jsonSchemaOf } from './json-schema.ts';

const KEEP_UNKNOWN = { 'x-kubernetes-preserve-unknown-fields': true };

/**
 * A structural schema with types and descriptions only. Limits and required fields are the engine's to check,
 * so that whatever is stored under another CRD stays editable, and a missing field is never defaulted into it.
 */
function structural(schema: JsonSchema): object {
  const { type, properties, additionalProperties: rest, items, coreTypes } = schema;
  const choices = (schema.anyOf ?? schema.oneOf)?.map((choice) => choice.type).sort();
  const notes = [
    schema.description,
    coreTypes && `A Kubernetes ${coreTypes.join(' and ')}.`,
    schema.enum && `One of: ${schema.enum.join(', ')}.`,
    schema.default !== undefined && type !== 'object' && `Default: ${JSON.stringify(schema.default)}.`,
  ];
  const described = { description: notes.filter(Boolean).join(' ') || undefined };
  if (choices?.join() === 'integer,string') return { ...described, 'x-kubernetes-int-or-string': true };
  if (coreTypes) return { ...described, type: 'object', ...KEEP_UNKNOWN };
  if (!type) return { ...described, ...KEEP_UNKNOWN };
  if (type === 'array') return { ...described, type, items: structural(items ?? {}) };
  if (type !== 'object') return { ...described, type };
  if (!properties && typeof rest === 'object' && rest.type) {
    return { ...described, type, additionalProperties: structural(rest) };
  }
  const fields = Object.entries(properties ?? {}).map(([key, field]) => [key, structural(field)]);
  return { ...described, type, properties: properties && Object.fromEntries(fields), ...KEEP_UNKNOWN };
}

const status = {
  type: 'object',
  description: 'What the operator last saw. Wait on the Ready condition.',
  properties: {
    observedGeneration: { type: 'integer', description: 'The generation that the conditions describe.' },
    conditions: {
      type: 'array',
      description: 'Ready, Reconciling, Stalled and SpecHonored, each with its reason.',
      items: { type: 'object', ...KEEP_UNKNOWN },
    },
  },
  ...KEEP_UNKNOWN,
};

function columnsOf(api: Api): object[] {
  const ready = '.status.conditions[?(@.type=="Ready")]';
  return [
    { name: 'Ready', type: 'string', jsonPath: `${ready}.status` },
    ...(api.columns ?? []),
    { name: 'Reason', type: 'string', jsonPath: `${ready}.reason` },
    { name: 'Message', type: 'string', jsonPath: `${ready}.message`, priority: 1 },
    { name: 'Age', type: 'date', jsonPath: '.metadata.creationTimestamp' },
  ];
}

function crdOf(api: Api, hasStatus: boolean): KubeObject {
  const scale = api.scale && {
    specReplicasPath: `.spec.${api.scale}`,
    statusReplicasPath: '.status.replicas',
    labelSelectorPath: '.status.selector',
  };
  const properties = { spec: structural(jsonSchemaOf(api.spec)), ...(hasStatus && { status }) };
  const version = {
    served: true,
    schema: {
      openAPIV3Schema: { type: 'object', description: api.description, properties, ...KEEP_UNKNOWN },
    },
    ...(hasStatus && { subresources: { status: {}, scale }, additionalPrinterColumns: columnsOf(api) }),
  };
  const { group, kind, plural, shortNames } = api;
  const crd = {
    apiVersion: kinds.CustomResourceDefinition.apiVersion,
    kind: kinds.CustomResourceDefinition.kind,
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind, listKind: `${kind}List`, plural, singular: kind.toLowerCase(), shortNames },
      conversion: { strategy: 'None' },
      versions: api.versions.map((name, index) => ({ name, storage: index === 0, ...version })),
    },
  };
  return JSON.parse(JSON.stringify(crd));
}

export function crdsOf(operators: Operator[]): KubeObject[] {
  return operators.flatMap(({ api, companions = [] }) => [
    crdOf(api, true),
    ...companions.map((companion) => crdOf(companion, false)),
  ]);
}
