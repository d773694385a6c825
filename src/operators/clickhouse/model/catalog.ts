import type { Field, Inputs } from '../../../index.ts';
import type { HostSpec, Templates } from '../schema/spec.ts';
import { at, merge, type Rule } from './merge.ts';

type List = keyof Templates;
type Template<L extends List> = NonNullable<Templates[L]>[number];

/** A part of the spec that names templates: the defaults, a cluster, a shard, a replica or a host. */
export type Level = Pick<HostSpec, 'templates'> | undefined;
type Use = Exclude<keyof NonNullable<HostSpec['templates']>, 'serviceTemplates'>;

const LISTS = ['hostTemplates', 'podTemplates', 'volumeClaimTemplates', 'serviceTemplates'] as const;

const sameNameRule: Rule = (path) => ({
  winner: 'first',
  combine: /^\/spec\/containers\/\d+\/env$/.test(path) ? 'append' : 'deep',
});

/** The templates by name. Those that share a name are merged, and the earlier wins. */
export class Catalog {
  readonly #inputs: Inputs;
  readonly #defined = new Map<string, object[]>();
  readonly #used = new Map<string, object>();

  constructor(templates: Templates, inputs: Inputs) {
    this.#inputs = inputs;
    for (const list of LISTS) {
      for (const template of templates[list] ?? []) {
        const id = `${list}/${template.name}`;
        this.#defined.set(id, [...(this.#defined.get(id) ?? []), template]);
      }
    }
  }

  /** The template of this name. `field` is where the spec asks for it. */
  named<L extends List>(list: L, name: string, field: Field, remedy = 'add it'): Template<L> {
    const id = `${list}/${name}`;
    const layers =
      this.#defined.get(id) ??
      this.#inputs.reject(field, `templates.${list} has no ${name}; ${remedy}, or correct the name`);
    if (!this.#used.has(id)) this.#used.set(id, merge(layers, sameNameRule, this.#inputs));
    return this.#used.get(id) as Template<L>;
  }

  /** The template that the first of `levels` to name one, under any of `uses`, names. */
  nearest<L extends List>(list: L, levels: Level[], ...uses: Use[]): Template<L> | undefined {
    for (const level of levels) {
      const names = level?.templates;
      const use = uses.find((each) => names?.[each]);
      if (names && use) return this.named(list, names[use] as string, at(names, use));
    }
    return undefined;
  }

  reportUnused(): void {
    for (const [id, layers] of this.#defined) {
      if (this.#used.has(id)) continue;
      for (const layer of layers) this.#inputs.ignore([layer], 'no host or Service uses this template');
    }
  }
}
