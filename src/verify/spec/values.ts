import { isDeepStrictEqual } from 'node:util';
import { isRecord } from '../../kube/object.ts';
import { mergePatch } from './path.ts';
import { sampleFor, WORDS } from './samples.ts';
import { fits, mapValuesOf, type Schema } from './schema.ts';

/** Schemas rarely say what a string means, so its name has to. Addresses stay on this machine. */
const STRINGS: [name: RegExp, values: string[]][] = [
  [/pullPolicy$/i, ['IfNotPresent', 'Never', 'Always']],
  [/image$/i, WORDS.map((word) => `${word}:1`)],
  [/cron|schedule$/i, ['7 * * * *', '8 * * * *']],
  [/(path|dir|directory|file)$/i, WORDS.map((word) => `/${word}`)],
  [/(url|uri|endpoint)$/i, ['http://127.0.0.1:7', 'http://127.0.0.1:8']],
  [/(host|address)(es|s)?$|\bip$/i, ['127.0.0.7', '127.0.0.8']],
  [/(timeout|interval|duration|period)$/i, ['7s', '8s']],
  [/(size|storage|memory|capacity)$/i, ['77Gi', '78Gi']],
  [/version$/i, ['7.0.1', '7.0.2']],
  [/protocol$/i, ['TCP', 'UDP']],
  [/accessModes$/i, ['ReadWriteOnce', 'ReadWriteMany']],
  [/(service\w*\.|service)type$/i, ['NodePort', 'LoadBalancer', 'ClusterIP']],
  [/strategy\.type$/i, ['RollingUpdate', 'OnDelete', 'Recreate']],
];

/** For strings that a pattern or a format constrains. */
const OTHER_STRINGS = [...WORDS, '7', '8', '77Gi', '78Gi', '7s', '8s', '7%', 'verify', '/verify', 'VERIFY'];
const DATES = ['2030-01-07T00:00:00Z', '2030-01-08T00:00:00Z'];

export function retag(image: string, tag: string): string {
  return `${image.replace(/(:[^:/@]+)?(@.*)?$/, '')}:${tag}`;
}

/**
 * Valid values for a field that differ from `current` and from the default, the likeliest to make sense first.
 * `name` is the field's dotted path.
 */
export function valuesFor(name: string, schema: Schema, current?: unknown): unknown[] {
  const effective = current ?? schema.default;
  return [...new Set(candidates(name, schema, effective))].filter(
    (value) => value !== undefined && !isDeepStrictEqual(value, effective) && fits(schema, value),
  );
}

/** The least that makes an object valid. A list's item or a reference also gets a name and a key, which few schemas ask for. */
export function smallest(name: string, schema: Schema, isItem = false): unknown {
  const { properties, required = [] } = schema;
  if (!properties) return schema.default || valuesFor(name, schema)[0];
  const isReference = Object.keys(properties).every((key) => /^(name|namespace|key|optional)$/.test(key));
  const expected = isReference ? ['name', 'key'] : isItem ? ['name'] : [];
  const keys = [...required, ...expected.filter((key) => properties[key])];
  return Object.fromEntries(keys.map((key) => [key, requiredValue(`${name}.${key}`, properties[key] ?? {})]));
}

function requiredValue(name: string, schema: Schema): unknown {
  return sampleOf(name, schema) ?? smallest(name, schema);
}

export function sampleOf(name: string, schema: Schema): unknown {
  return sampleFor(name.slice(name.lastIndexOf('.') + 1), schema);
}

function candidates(name: string, schema: Schema, current: unknown): unknown[] {
  if (schema.enum) return schema.enum.filter((value) => value !== '');
  const sample = sampleOf(name, schema);
  if (Array.isArray(sample)) return [[...listOf(current), ...sample]];
  if (sample) return [mergePatch(current, sample), sample];
  if (schema['x-kubernetes-int-or-string']) {
    const [texts, counts] = [strings(name, schema, current), numbers(name, schema, current)];
    return typeof current === 'string' || schema.pattern ? [...texts, ...counts] : [...counts, ...texts];
  }
  switch (schema.type ?? (Array.isArray(current) ? 'array' : typeof current)) {
    case 'boolean':
      return [true, false];
    case 'integer':
    case 'number':
      return numbers(name, schema, current);
    case 'array': {
      const { items = {}, minItems = 1 } = schema;
      const added = items.properties ? [smallest(name, items, true)] : valuesFor(name, items);
      const count = Math.max(1, minItems - listOf(current).length);
      return added.map((item) => [...listOf(current), ...Array(count).fill(item)]);
    }
    case 'object': {
      const inner = mapValuesOf(schema);
      if (!inner) return [smallest(name, schema)];
      return valuesFor('', inner).map((value) => ({ ...(isRecord(current) && current), [WORDS[0]]: value }));
    }
    default:
      return strings(name, schema, current);
  }
}

function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

function numbers(name: string, { minimum = 0, maximum }: Schema, current: unknown): unknown[] {
  const port = /nodePort$/i.test(name) ? 30_007 : /port$/i.test(name) ? 7007 : undefined;
  const start = typeof current === 'number' ? current : (port ?? Math.max(minimum, 1));
  return [start + 1, start + 2, start - 1, minimum, maximum];
}

function strings(name: string, schema: Schema, current: unknown): string[] {
  if (schema.format === 'date-time') return DATES;
  // The same repository, so that the same pod program runs.
  const tags =
    /image$/i.test(name) && typeof current === 'string' ? WORDS.map((word) => retag(current, word)) : [];
  return [...tags, ...(STRINGS.find(([names]) => names.test(name))?.[1] ?? []), ...OTHER_STRINGS];
}
