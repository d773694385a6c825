import { hash } from 'node:crypto';
import { element, type Inputs, toXml, type XmlElement } from '../../../index.ts';
import type { Entry } from './entries.ts';

/** The texts of an element, which is repeated for each, or the variable that holds its text. */
export type Leaf = string[] | { fromEnv: string };
export type Paths = Map<string, Leaf>;
export type Files = Record<string, string>;

export const REMOVED = ['_removed_'];

const ELEMENT_PATH = /^[\p{L}_][\p{L}\w.-]*(?:\/[\p{L}_][\p{L}\w.-]*){0,31}$/u;

export function checkPath(inputs: Inputs, path: string, { field }: Entry): void {
  if (ELEMENT_PATH.test(path)) return;
  const rule = 'a path has up to 32 parts, each a letter followed by letters, digits, "_", "." or "-"';
  inputs.reject(field, `cannot be written in XML: ${rule}`);
}

export function sha256(text: string): string {
  return hash('sha256', text);
}

export function digestOf(value: unknown): string {
  return sha256(JSON.stringify(value)).slice(0, 16);
}

export function pathsOf(values: Record<string, string | number | string[]>): Paths {
  return new Map(Object.entries(values).map(([path, value]) => [path, [value].flat().map(String)]));
}

/** Reads entries as elements of a document. `resolve` says what a reference to a Secret becomes. */
export function readPaths(
  inputs: Inputs,
  entries: Map<string, Entry>,
  resolve: (secret: Exclude<ReturnType<Entry['read']>, string[]>, path: string, entry: Entry) => Leaf,
): Paths {
  const paths: Paths = new Map();
  for (const [path, entry] of [...entries].sort(byPath)) {
    checkPath(inputs, path, entry);
    const above = path.split('/').map((_, depth, parts) => parts.slice(0, depth).join('/'));
    const holder = above.find((each) => `${paths.get(each) ?? ''}` !== '');
    if (holder) {
      inputs.ignore(entry.field, `${holder} has a value of its own, so nothing can be nested in it`);
      continue;
    }
    const value = entry.read();
    if (Array.isArray(value) && value.some((text) => /^\s*<\w.*>\s*$|&(?:amp|lt|gt);/s.test(text))) {
      inputs.warn(`${path} looks like XML, and is written as plain text; put XML in configuration.files`);
    }
    paths.set(path, Array.isArray(value) ? value : resolve(value, path, entry));
  }
  return paths;
}

function byPath([a]: [string, unknown], [b]: [string, unknown]): number {
  return a < b ? -1 : 1;
}

function leafElements(name: string, leaf: Leaf): XmlElement[] {
  if (!Array.isArray(leaf)) return [element(name, undefined, { from_env: leaf.fromEnv })];
  return leaf.map((text) =>
    /^_removed?_$/.test(text) ? element(name, undefined, { remove: 1 }) : element(name, text),
  );
}

/** `a/b` nests, and a list repeats its element. */
export function elementsOf(paths: Paths): XmlElement[] {
  const children = new Map<string, Paths>();
  for (const [path, leaf] of [...paths].sort(byPath)) {
    const [name = '', ...rest] = path.split('/');
    children.set(name, (children.get(name) ?? new Map()).set(rest.join('/'), leaf));
  }
  return [...children].flatMap(([name, below]) => {
    const leaf = below.get('');
    below.delete('');
    return leaf && below.size === 0 ? leafElements(name, leaf) : [element(name, elementsOf(below))];
  });
}

/** Every release accepts `yandex` as the root, while `clickhouse` needs 21.10. */
export function documentOf(elements: XmlElement[]): string {
  return toXml(element('yandex', elements));
}

/** The file of a generated section, or nothing if that is empty. */
export function generatedFile(section: string, elements: XmlElement[]): Files {
  return elements.length > 0 ? { [`chop-generated-${section}.xml`]: documentOf(elements) } : {};
}

/** Adds the file that holds the digest of the others, at `path`. It is the last that a server merges. */
export function sealed(
  files: Files,
  path: string,
  digest = digestOf(files),
): { files: Files; digest: string } {
  const seal = documentOf(elementsOf(pathsOf({ [path]: digest })));
  return { files: { ...files, 'zz-keelson.xml': seal }, digest };
}

/** The variable that holds a value from a Secret, named as the Altinity operator named it. */
export function envName(section: 'SETTINGS' | 'USERS', path: string): string {
  const full = `CONFIGURATION_${section}_${path}`;
  const name = full.toUpperCase().replaceAll('/', '_').replace(/\W/g, '');
  const suffix = name.length > 63 ? `_${hash('md5', full).toUpperCase()}` : '';
  return name.slice(0, 63).replace(/_+$/, '') + suffix;
}
