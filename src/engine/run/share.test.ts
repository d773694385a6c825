import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { share } from './share.ts';

test('equal parts become one, and the rest stay apart', () => {
  const model = { name: 'a', spec: { args: ['x'], ports: [{ port: 1 }, { port: 2 }] } };
  const value = share({ name: 'b', spec: { args: ['x'], ports: [{ port: 1 }] } }, model);
  expect(value.spec.args).toBe(model.spec.args);
  expect(value.spec.ports[0]).toBe(model.spec.ports[0]);
  expect(value.spec.ports).toHaveLength(1);
});

test('sharing changes the content of neither', async () => {
  // Few keys and leaves, so that two trees often have parts in common.
  const { tree } = fc.letrec((tie) => ({
    tree: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(null, 0, '', 'a'),
      fc.array(tie('tree'), { maxLength: 2 }),
      fc.dictionary(fc.constantFrom('0', 'a', 'length', '__proto__'), tie('tree'), { maxKeys: 2 }),
    ),
  }));
  const text = tree.map((value) => JSON.stringify(value));
  const property = fc.property(text, text, (own, others) => {
    const model = JSON.parse(others);
    expect(share(JSON.parse(own), model)).toEqual(JSON.parse(own));
    expect(JSON.stringify(model)).toBe(others);
  });
  await fc.assert(property, { seed: 1, numRuns: 3000 });
});
