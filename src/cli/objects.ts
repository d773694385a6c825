import { kindId } from '../kube/kinds.ts';
import type { KubeObject } from '../kube/object.ts';
import { toYaml } from '../kube/yaml.ts';
import { printJson } from './terminal.ts';

export type ObjectFormat = 'yaml' | 'json' | 'name';

/** Prints objects as kubectl's `-o` does. */
export function printObjects(items: KubeObject[], format: ObjectFormat): void {
  if (format === 'json') printJson({ apiVersion: 'v1', kind: 'List', items });
  else if (format === 'yaml') process.stdout.write(toYaml(items));
  else
    process.stdout.write(
      items.map((item) => `${kindId(item).toLowerCase()}/${item.metadata.name}\n`).join(''),
    );
}
