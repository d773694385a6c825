import { type Inputs, inheritable, kindOf, type Labels, type Resource } from '../../../index.ts';
import { label } from '../labels.ts';
import { type Spec, templateApi } from '../schema/spec.ts';
import { Catalog } from './catalog.ts';
import { merge, type Rule } from './merge.ts';
import { namePart, type Scope } from './scope.ts';

/** A resource with its ClickHouseInstallationTemplates merged in. */
export interface Installation extends Scope {
  name: string;
  namespace: string;
  generation: number;
  spec: Spec;
  /** Copied to every object. */
  metadata: { labels: Labels; annotations: Labels };
  usedTemplates: { name: string; namespace: string }[];
  /** The domain of its Services. */
  domain: string;
  catalog: Catalog;
  inputs: Inputs;
}

export const templateKind = kindOf(templateApi);

const APPENDED = /^\/(?:templates\/\w+|configuration\/zookeeper\/nodes)$/;
const FIRST_WINS =
  /^\/(?:taskID|restart|namespaceDomainPattern|configuration\/(?:users|profiles|quotas|settings|files)\/.+)$/s;
const REPLACED = /^\/(?:configuration\/clusters|defaults\/templates\/serviceTemplates)$/;

const specRule: Rule = (path) => {
  if (FIRST_WINS.test(path)) return { winner: 'first', combine: 'whole' };
  if (APPENDED.test(path)) return { winner: 'last', combine: 'append' };
  return { winner: 'last', combine: REPLACED.test(path) ? 'whole' : 'deep' };
};

function selects(template: Resource<Spec>, { metadata }: Resource): boolean {
  const selector = template.spec?.templating?.chiSelector ?? {};
  return Object.entries(selector).every(([key, value]) => metadata.labels?.[key] === value);
}

function namedTemplates(
  resource: Resource<Spec>,
  visible: Resource<Spec>[],
  inputs: Inputs,
): Resource<Spec>[] {
  return (resource.spec.useTemplates ?? []).flatMap((reference) => {
    const { name, namespace, useType } = reference;
    const template =
      (namespace
        ? inputs.get(templateKind, name, namespace)
        : visible.findLast(({ metadata }) => metadata.name === name)) ??
      inputs.reject(
        [reference, 'name'],
        `there is no ${templateApi.kind} ${name} to ${useType || 'merge'}; create it, or correct the name`,
      );
    if (selects(template, resource)) return [template];
    inputs.ignore([reference], "the template's chiSelector does not match this installation's labels");
    return [];
  });
}

export function installationOf(resource: Resource<Spec>, inputs: Inputs): Installation {
  const { name, namespace, generation = 1 } = resource.metadata;
  const visible = inputs.list(templateKind);
  const automatic = visible.filter(
    (template) => template.spec?.templating?.policy === 'auto' && selects(template, resource),
  );
  const templates = [...new Set([...automatic, ...namedTemplates(resource, visible, inputs)])];
  const spec = merge(
    [...templates.map((each) => inputs.specOf(each, templateApi.spec)), resource.spec],
    specRule,
    inputs,
  );
  const metadata = [...templates, resource].map((each) => inheritable(each.metadata));
  inputs.ignore('spec.templating', `has an effect only in a ${templateApi.kind}`);
  return {
    name,
    namespace,
    generation,
    spec,
    metadata: {
      labels: Object.assign({}, ...metadata.map(({ labels }) => labels)),
      annotations: Object.assign({}, ...metadata.map(({ annotations }) => annotations)),
    },
    usedTemplates: templates.map((each) => ({
      name: each.metadata.name,
      namespace: each.metadata.namespace ?? namespace,
    })),
    domain: (spec.namespaceDomainPattern || '%s.svc.cluster.local').replace('%s', namespace),
    selector: { [label('app')]: 'chop', [label('namespace')]: namespace, [label('chi')]: name },
    macros: { namespace: namePart(namespace, 60), chi: namePart(name, 60) },
    catalog: new Catalog(spec.templates ?? {}, inputs),
    inputs,
  };
}
