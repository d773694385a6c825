import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { loadProperties } from '../../../../test/nifi/stand-in/config.ts';
import { formatProperties, literalProperties, parseProperties } from './properties.ts';

test('any text stays the value of its one key', async () => {
  await fc.assert(
    fc.property(fc.string({ unit: 'binary' }), (value) => {
      const file = formatProperties(literalProperties({ a: value, b: 1 }));
      expect(Object.fromEntries(loadProperties(file))).toEqual({ a: value, b: '1' });
    }),
    { seed: 5 },
  );
});

test('reads comments, separators, escapes and continued lines as Java does', () => {
  const text =
    '# a=1\\\r\n  b = two words  \nc:3\nd 4\n! e=5\nf=x,\\\n   #y\ng\\ h=CN=\\\\d\nempty=\nlast=z\\';
  expect(Object.fromEntries(parseProperties(text))).toEqual({
    b: 'two words',
    c: '3',
    d: '4',
    f: 'x,#y',
    'g\\ h': 'CN=\\\\d',
    empty: '',
    last: 'z',
  });
});

test('no override can swallow the line after it', async () => {
  await fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom('a', '=', '\\', ' ', '\n', '\r', '#', 'é') }), (text) => {
      const file = formatProperties(parseProperties(text));
      expect(parseProperties(`${file}z=1`).get('z')).toBe('1');
      expect(file).toMatch(/^[ -~\n]*$/);
    }),
    { seed: 5, numRuns: 2000 },
  );
});
