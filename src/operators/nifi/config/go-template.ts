/**
 * The part of Go's text/template that authorizer templates use: fields, variables, `if`, `range`, comments,
 * trim markers, and the functions below. Anything else is an error that names the action.
 */
const FUNCTIONS = new Map<string, (values: unknown[]) => unknown>([
  ['and', (values) => values.every(isTrue)],
  ['or', (values) => values.find(isTrue) ?? values.at(-1)],
  ['not', ([value]) => !isTrue(value)],
  ['eq', ([first, ...rest]) => rest.includes(first)],
  ['ne', ([first, second]) => first !== second],
]);
const MAX_DEPTH = 20;
const MAX_STEPS = 200_000;

type Part = { text: string } | { action: string; body: Part[]; otherwise: Part[] };
type Scope = Map<string, unknown>;

function isTrue(value: unknown): boolean {
  return typeof value === 'object' && value !== null ? Object.keys(value).length > 0 : !!value;
}

function* piecesOf(template: string): Generator<Part> {
  const [head = '', ...rest] = template.split('{{');
  let text = head;
  for (const piece of rest) {
    const end = piece.indexOf('}}');
    if (end < 0) throw new Error('an action has no closing }}');
    const [inside, after] = [piece.slice(0, end), piece.slice(end + 2)];
    yield { text: /^-\s/.test(inside) ? text.trimEnd() : text };
    yield { action: inside.replace(/^-\s|\s-$/g, '').trim(), body: [], otherwise: [] };
    text = /\s-$/.test(inside) ? after.trimStart() : after;
  }
  yield { text };
}

/** Fills `parts` up to the `end` or `else` that closes them, and returns that action. */
function parseInto(parts: Part[], pieces: Iterator<Part>, depth: number): string | undefined {
  if (depth > MAX_DEPTH) throw new Error(`it is nested deeper than ${MAX_DEPTH} levels`);
  for (let next = pieces.next(); !next.done; next = pieces.next()) {
    let part: Part = next.value;
    if ('action' in part && /^(end|else)\b/.test(part.action)) return part.action;
    parts.push(part);
    if (!('action' in part && /^(if|range)\s/.test(part.action))) continue;
    let closer = parseInto(part.body, pieces, depth + 1);
    for (let chained = 1; closer?.startsWith('else if '); chained++) {
      const branch: Part = { action: closer.slice('else '.length), body: [], otherwise: [] };
      part.otherwise.push(branch);
      part = branch;
      closer = parseInto(part.body, pieces, depth + chained);
    }
    if (closer === 'else') closer = parseInto(part.otherwise, pieces, depth + 1);
    if (closer !== 'end') throw new Error(`{{ ${part.action} }} has no {{ end }}`);
  }
  return undefined;
}

function operand(word: string, scope: Scope): unknown {
  if (/^(".*"|\d+|true|false)$/.test(word)) return JSON.parse(word);
  const [variable = '', ...fields] = word === '.' ? [''] : word.split('.');
  const field = (parent: unknown, key: string): unknown => new Map(Object.entries(parent ?? {})).get(key);
  const value = fields.reduce(field, scope.get(variable));
  if (value === undefined) throw new Error(`${word} is not supported`);
  return value;
}

function evaluate(expression: string, scope: Scope): unknown {
  const [first = '', ...rest] = expression.match(/"(?:\\.|[^"\\])*"|\S+/g) ?? [];
  const call = FUNCTIONS.get(first);
  if (call) return call(rest.map((word) => operand(word, scope)));
  if (rest.length > 0) throw new Error(`{{ ${expression} }} is not supported`);
  return operand(first, scope);
}

/** Runs a template. Values are escaped for XML, and maps are visited in the order of their keys. */
export function runTemplate(template: string, data: object): string {
  let steps = 0;
  const runAll = (parts: Part[], scope: Scope): string => parts.map((part) => run(part, scope)).join('');
  function run(part: Part, scope: Scope): string {
    if (++steps > MAX_STEPS) throw new Error(`it takes more than ${MAX_STEPS} steps`);
    if ('text' in part) return part.text;
    if (part.action.startsWith('/*')) return '';
    const [, keyword, declared, expression = ''] =
      /^(?:(if|range)\s+)?(?:(\$\w+(?:\s*,\s*\$\w+)?)\s*:=)?(.*)$/s.exec(part.action) ?? [];
    const value = evaluate(expression.trim(), scope);
    const [element, key] = declared?.split(/\s*,\s*/).reverse() ?? [];
    if (keyword && !isTrue(value)) return runAll(part.otherwise, new Map(scope));
    if (keyword === 'if') return runAll(part.body, new Map(scope));
    if (keyword === 'range') {
      const entries = Object.entries(value as object).sort(([a], [b]) => (a < b ? -1 : 1));
      const scopeOf = ([name, entry]: [string, unknown]): Scope =>
        new Map(scope)
          .set(key ?? '', name)
          .set(element ?? '', entry)
          .set('', entry);
      return entries.map((entry) => runAll(part.body, scopeOf(entry))).join('');
    }
    if (!element) return String(value).replace(/[<>&"']/g, (character) => `&#${character.charCodeAt(0)};`);
    scope.set(element, value);
    return '';
  }
  const parts: Part[] = [];
  const stray = parseInto(parts, piecesOf(template), 0);
  if (stray) throw new Error(`{{ ${stray} }} closes nothing`);
  return runAll(parts, new Map(Object.entries({ '': data, $: data })));
}
