import type { Field } from '../../../index.ts';
import type { Installation } from '../model/installation.ts';
import { at } from '../model/merge.ts';
import { reconcileOf } from '../model/policy.ts';
import { expand, type Scope } from '../model/scope.ts';
import { isOn, type PathMap, type SecretKey, type Value } from '../schema/values.ts';

type Section = 'users' | 'profiles' | 'quotas' | 'settings' | 'files';

/** One key of a path map. Its value counts as honoured once `read` is called. */
export interface Entry {
  field: Field;
  read(): string[] | SecretKey;
}

function textsOf(value: Exclude<Value, { valueFrom: unknown }>): string[] {
  return [value]
    .flat()
    .filter((item) => item !== null)
    .map((item) => `${typeof item === 'boolean' ? Number(item) : item}`);
}

/** The entries of a section by path. `maps` are nearest first, and the nearest wins. */
export function entriesOf(
  chi: Installation,
  section: Section,
  maps: (PathMap | undefined)[],
  scope: Scope = chi,
): Map<string, Entry> {
  const enabled = isOn(reconcileOf(chi).macros?.sections?.[section]?.enabled);
  const expanded = (text: string): string => (enabled ? expand(text, scope) : text);
  const entries = new Map<string, Entry>();
  for (const map of maps.filter((each) => each !== undefined)) {
    for (const key of Object.keys(map)) {
      const path = expanded(key).split('/').filter(Boolean).join('/');
      const read: Entry['read'] = () => {
        const value = map[key] ?? [];
        if (typeof value === 'object' && 'valueFrom' in value) return { ...value.valueFrom.secretKeyRef };
        return textsOf(value).map(expanded);
      };
      if (!entries.has(path)) entries.set(path, { field: at(map, key), read });
    }
  }
  return entries;
}
