import type { Installation } from '../model/installation.ts';
import type { Scope } from '../model/scope.ts';
import type { PathMap, SecretKey } from '../schema/values.ts';
import type { Files } from './document.ts';
import { entriesOf } from './entries.ts';

export type Folder = 'config.d' | 'users.d' | 'conf.d';

export interface UserFiles {
  files: Files;
  /** Files that are mounted from a Secret, by their key in the spec. */
  mounted: Map<string, SecretKey>;
}

const FOLDERS = new Map<string, Folder>([
  ['config.d', 'config.d'],
  ['{common}', 'config.d'],
  ['users.d', 'users.d'],
  ['{users}', 'users.d'],
  ['conf.d', 'conf.d'],
  ['{hosts}', 'conf.d'],
]);

const RESERVED =
  /^(?:zz-keelson|chop-generated-(?:remote_servers|settings|users|profiles|quotas|macros|hostname-ports|zookeeper))\.xml$/;

/**
 * The user's files for one folder. `own` are the maps whose files go there when they have no prefix, and
 * `others` those whose files need the prefix. Both are nearest first.
 */
export function filesFor(
  chi: Installation,
  folder: Folder,
  maps: { own?: (PathMap | undefined)[]; others?: (PathMap | undefined)[] },
  scope: Scope = chi,
): UserFiles {
  const { inputs } = chi;
  const files = new Map<string, string>();
  const mounted: UserFiles['mounted'] = new Map();
  for (const [unprefixed, each] of [[folder, maps.own] as const, [undefined, maps.others] as const]) {
    for (const [path, { field, read }] of entriesOf(chi, 'files', each ?? [], scope)) {
      const parts = path.split('/');
      const name = parts.at(-1) ?? '';
      const target = parts.length > 1 ? FOLDERS.get(parts[0]?.toLowerCase() ?? '') : unprefixed;
      if (parts.length > 1 && !target) {
        inputs.ignore(field, 'its folder must be config.d, users.d or conf.d');
      } else if (target === folder && RESERVED.test(name)) {
        inputs.ignore(field, 'a generated file has this name; rename it');
      } else if (target === folder && !files.has(name)) {
        const value = read();
        if (Array.isArray(value)) files.set(name, value.join(''));
        else mounted.set(path, value);
      }
    }
  }
  return { files: Object.fromEntries(files), mounted };
}
