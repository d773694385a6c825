import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseYaml, toYaml } from './yaml.ts';

const read = (text: string) => parseYaml(text, 'f.yaml').map(({ value }) => value);

test.each([
  ['yes', true],
  ['on', true],
  ['N', false],
  ['oN', 'oN'],
  ['~', null],
  ['0644', 420],
  ['08', 8],
  ['0o17', 15],
  ['0X1F', 31],
  ['-0b11', -3],
  ['1_000', 1000],
  ['1e3', 1000],
  ['.5', 0.5],
  ['1e999', '1e999'],
  ['0x', '0x'],
  ['2020-01-01', '2020-01-01'],
  ['12:30', '12:30'],
  ['"yes"', 'yes'],
  ['!!str 12', '12'],
  ['!!binary aGk=', 'hi'],
  ['<<', '<<'],
])('reads %s as kubectl does', (text, value) => {
  expect(read(`a: ${text}`)).toEqual([{ a: value }]);
});

test('a merge overrides the keys before it, and the first map of a list wins', () => {
  const [{ late, list }] = read(
    'b: &b {a: 1, b: 2}\nlate: {a: 5, <<: *b}\nlist: {<<: [{a: 7}, *b], b: 9}',
  ) as any;
  expect({ late, list }).toEqual({ late: { a: 1, b: 2 }, list: { a: 7, b: 9 } });
});

test('a merge key may carry its tag, as yq writes it', () => {
  expect(read('a: &a {x: 1}\nb:\n  x: 2\n  !!merge <<: *a')).toEqual([{ a: { x: 1 }, b: { x: 1 } }]);
});

test('aliases are copies, a repeated key takes its last value, and __proto__ is a key like any other', () => {
  const [value] = read('a: &a [1]\nb: *a\nc: 1\nc: 2\n__proto__: {x: 1}') as any;
  expect(value.b).not.toBe(value.a);
  expect(JSON.stringify(value)).toBe('{"a":[1],"b":[1],"c":2,"__proto__":{"x":1}}');
});

test('skips empty documents, and knows the line on which each starts', () => {
  expect(parseYaml('---\r\n# note\r\n---\r\na: |\r\n  x\r\n---\r\n\r\nb: 1\r\n---\r\n', 'f')).toEqual([
    { value: { a: 'x\n' }, line: 4 },
    { value: { b: 1 }, line: 8 },
  ]);
});

test('reads JSON with tabs, JSON streams and flow lists that are not indented', () => {
  expect(read('{\n\t"a": [1]\n}\n{"b": "\\ud83d\\ude00"}\n')).toEqual([{ a: [1] }, { b: '😀' }]);
  expect(read('a:\n  b: [\n1,\n2\n]')).toEqual([{ a: { b: [1, 2] } }]);
});

test('an error names the file and the line, and quotes nothing', () => {
  expect(() => read('a: 1\npassword: hunter2\n  b: 2')).toThrow(/^f\.yaml:3:\d+: not valid YAML: [a-z ]+$/);
});

test('refuses alias bombs, cycles and absurd nesting', () => {
  const levels = Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}, *a${n}]`);
  expect(() => read(['a0: &a0 ""', ...levels].join('\n'))).toThrow('f.yaml:1: its aliases expand');
  expect(() => read('a: &a [*a]')).toThrow('an alias contains itself');
  expect(() => read('['.repeat(100_000))).toThrow(/f\.yaml:1:\d+: .*nesting/);
});

test('whatever is written reads back the same', async () => {
  const tricky = fc.string({ unit: fc.constantFrom(...'018xXobe_.+-:<~ \n\t#yN\u0085\u2028\x7f') });
  const value = fc.oneof(fc.jsonValue({ stringUnit: 'binary' }), fc.dictionary(tricky, tricky));
  await fc.assert(
    fc.property(fc.array(fc.record({ value })), (documents) => {
      expect(read(toYaml(documents))).toEqual(JSON.parse(JSON.stringify(documents)));
    }),
    { seed: 1, numRuns: 500 },
  );
});
