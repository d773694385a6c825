import { diffLines } from 'diff';
import { isRecord, type KubeObject } from '../../kube/object.ts';
import { formatPath } from '../notice.ts';
import { type Difference, differences } from './differences.ts';
import type { FieldChange } from './format.ts';

const HIDDEN = '(hidden)';
/** Names under which users keep secrets outside Secrets. */
const SENSITIVE = /passw|pwd|secret|token|credential|private|identity|(?:access|api|props|tls)[._-]?key/i;
/** Names that only point at a secret. */
const REFERENCE = /(?:name|ref|path|mode|optional|automountServiceAccountToken|secret)$/i;
const SHORTEST_SECRET = 6;

function visiblePart(object: KubeObject): object {
  const {
    status: _status,
    metadata: { labels = {}, annotations = {} },
    ...body
  } = object;
  return { ...body, metadata: { labels, annotations } };
}

/** Hides secrets in what a plan shows: every value of a Secret, known secret values, and whatever is named like one. */
class Mask {
  readonly #known: string[];
  readonly #everything: boolean;

  constructor(known: string[], everything: boolean) {
    this.#known = known.filter((value) => value.length >= SHORTEST_SECRET);
    this.#everything = everything;
  }

  value(value: unknown, name: string): unknown {
    if (Array.isArray(value)) return value.map((item) => this.value(item, name));
    if (isRecord(value)) {
      // An environment variable is named by its sibling.
      const nameOf = (key: string): string =>
        key === 'value' ? `${name}.${value.name}.${key}` : `${name}.${key}`;
      return Object.fromEntries(
        Object.entries(value).map(([key, entry]) => [key, this.value(entry, nameOf(key))]),
      );
    }
    if (typeof value !== 'string') return value;
    const hidden = this.#everything || (SENSITIVE.test(name) && !REFERENCE.test(name));
    return hidden
      ? HIDDEN
      : value
          .split('\n')
          .map((line) => this.#line(line))
          .join('\n');
  }

  #line(line: string): string {
    const assigned = SENSITIVE.test(line) && /^(.*?(?:[=>]|: ))\s*\S/.exec(line)?.[1];
    if (assigned) return assigned + HIDDEN;
    const known = this.#known.reduce((text, secret) => text.replaceAll(secret, HIDDEN), line);
    return known.replace(/(:\/\/[^/:@\s]*:)[^@\s]+@/g, `$1${HIDDEN}@`);
  }
}

function changedLines({ from, to, path }: Difference): Difference {
  if (typeof from !== 'string' || typeof to !== 'string' || !`${from}${to}`.includes('\n'))
    return { path, from, to };
  const parts = diffLines(from, to);
  const lines = (side: 'added' | 'removed'): string | undefined =>
    parts
      .flatMap((part) => (part[side] ? part.value : []))
      .join('')
      .trimEnd() || undefined;
  return { path, from: lines('removed'), to: lines('added') };
}

/** The fields that differ between two versions of an object, with the engine's stamps left out. */
export function fieldChanges(before: KubeObject, after: KubeObject, secrets: string[]): FieldChange[] {
  return differences(visiblePart(before), visiblePart(after), true)
    .filter(({ path }) => !String(path.at(-1)).startsWith('keelson.dev/'))
    .map(changedLines)
    .map(({ path, from, to }) => {
      const mask = new Mask(secrets, after.kind === 'Secret' && path[0] !== 'metadata');
      return {
        path: formatPath(path),
        from: mask.value(from, path.join('.')),
        to: mask.value(to, path.join('.')),
      };
    });
}
