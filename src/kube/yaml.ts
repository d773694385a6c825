import { CORE_SCHEMA, DEFAULT_SCHEMA, dump, loadAll, Type, YAMLException } from 'js-yaml';
import { isRecord } from './object.ts';

export interface YamlDocument {
  value: unknown;
  /** Where it starts, from 1. */
  line: number;
}

interface Budget {
  /** In bytes. */
  left: number;
  /** A map or list that is met again is an alias. */
  seen: Set<object>;
}

const VALUE_BYTES = 16;
const MAX_DEPTH = 100;
/** How much larger than its text a file may become once its aliases are expanded. */
const MAX_ALIAS_GROWTH = 4 * 2 ** 20;

const TRUE = /^(?:y|Y|yes|Yes|YES|on|On|ON|true|True|TRUE)$/;
const FALSE = /^(?:n|N|no|No|NO|off|Off|OFF|false|False|FALSE)$/;
/** A merge key is read as this and a serial number, so that merges keep their place among the keys. */
const MERGE = '\0<<';

/** The number that Go's YAML library sees in a plain scalar, or NaN. */
function numberIn(text: string | null): number {
  if (!text || !/^(?:[-+\d]|\.\d)/.test(text)) return Number.NaN;
  const [, sign, digits = ''] = /^([-+]?)(.*)$/s.exec(text.replaceAll('_', '')) ?? [];
  if (!/^(?:0[box][\da-f]+|(?:\.\d+|\d+(?:\.\d*)?)(?:e[-+]?\d+)?)$/i.test(digits)) return Number.NaN;
  const size = Number(/^0[0-7]+$/.test(digits) ? `0o${digits}` : digits);
  return sign === '-' ? 0 - size : size;
}

function scalar(
  name: string,
  resolve: (text: string) => boolean,
  construct: (text: string) => unknown,
): Type {
  return new Type(`tag:yaml.org,2002:${name}`, { kind: 'scalar', resolve, construct });
}

const number = (name: string): Type => scalar(name, (text) => Number.isFinite(numberIn(text)), numberIn);
let merges = 0;

const READING = CORE_SCHEMA.extend({
  implicit: [
    scalar(
      'bool',
      (text) => TRUE.test(text) || FALSE.test(text),
      (text) => TRUE.test(text),
    ),
    number('int'),
    number('float'),
    scalar(
      'merge',
      (text) => text === '<<',
      () => `${MERGE}${merges++}`,
    ),
  ],
  explicit: [scalar('binary', Boolean, (text) => Buffer.from(text, 'base64').toString())],
});

/** Quotes whatever kubectl, or a reader of YAML 1.1 or 1.2, would take for anything but a string. */
const WRITING = DEFAULT_SCHEMA.extend({ implicit: [number('keelson-number')] });

function isMerge(value: unknown): boolean {
  return typeof value === 'string' && value.startsWith(MERGE);
}

/** Copies what aliases share and applies merge keys. As in kubectl, a merge overrides the keys before it. */
function expand(node: unknown, budget: Budget, depth: number): unknown {
  if (typeof node === 'string' && !isMerge(node)) budget.left -= node.length;
  if (typeof node === 'object' && node) {
    if (budget.seen.has(node)) budget.left -= VALUE_BYTES * (1 + Object.keys(node).length);
    budget.seen.add(node);
  }
  if (budget.left < 0) throw new Error('its aliases expand to more than 4 MiB; write the values out');
  if (depth > MAX_DEPTH)
    throw new Error(`it nests deeper than ${MAX_DEPTH} levels, or an alias contains itself`);
  if (Array.isArray(node)) return node.map((item) => expand(item, budget, depth + 1));
  if (!isRecord(node)) return isMerge(node) ? '<<' : node;
  return Object.fromEntries(
    Object.entries(node).flatMap(([key, child]) => {
      budget.left -= isMerge(key) ? 1 : key.length;
      const value = expand(child, budget, depth + 1);
      if (!isMerge(key)) return [[key, value]];
      const maps = [value].flat().reverse();
      if (!maps.every(isRecord)) throw new Error('"<<" must be followed by a map or a list of maps');
      return maps.flatMap(Object.entries);
    }),
  );
}

/** Reads YAML or JSON as kubectl does. Empty documents are left out, and errors name `file` and the line. */
export function parseYaml(text: string, file: string): YamlDocument[] {
  const documents: YamlDocument[] = [];
  const budget = { left: text.length + MAX_ALIAS_GROWTH, seen: new Set<object>() };
  const lines: number[] = [];
  let depth = 0;
  const options = {
    schema: READING,
    // Of a repeated key, the last one counts.
    json: true,
    maxDepth: MAX_DEPTH,
    listener(event: string, state: { line: number; tag?: string }): void {
      // The library would apply a merge that it recognises, in another order than kubectl.
      if (state.tag === 'tag:yaml.org,2002:merge') state.tag = '?';
      if (event === 'close') depth--;
      else if (depth++ === 0) lines.push(state.line + 1);
    },
  };
  // JSON objects may follow one another with nothing between them, as jq prints them.
  const separated = /^\s*\{/.test(text) ? text.replace(/(\}\r?\n)(?=\{)/g, '$1--- ') : text;
  let line = 1;
  try {
    for (const [index, node] of loadAll(separated, null, options).entries()) {
      line = lines[index] ?? line;
      if (node != null) documents.push({ value: expand(node, budget, 0), line });
    }
  } catch (error) {
    if (!(error instanceof YAMLException)) throw new Error(`${file}:${line}: ${(error as Error).message}`);
    const hint = text.includes('\u00a0')
      ? '; the file has no-break spaces, which YAML does not count as spaces'
      : '';
    // The library's own message quotes the text, which may be a secret.
    const where = error.mark ? `:${error.mark.line + 1}:${error.mark.column + 1}` : '';
    throw new Error(`${file}${where}: not valid YAML: ${error.reason}${hint}`);
  }
  return documents;
}

/** Writes one document for each value, such that kubectl reads back exactly these values. */
export function toYaml(values: readonly unknown[]): string {
  const options = { schema: WRITING, noRefs: true, noArrayIndent: true, lineWidth: -1 };
  return values.map((value) => dump(JSON.parse(JSON.stringify(value)), options)).join('---\n');
}
