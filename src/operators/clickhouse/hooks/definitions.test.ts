import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { type Definition, idOf, inDependencyOrder } from './definitions.ts';

const database: Definition = {
  kind: 'database',
  database: 'shop',
  name: '',
  engine: 'Atomic',
  statement: '',
};
const table = (name, engine, rest): Definition => ({
  kind: 'table',
  database: 'shop',
  name,
  engine,
  statement: `CREATE TABLE shop.\`${name}\` ${rest}`,
});

const chain: Definition[] = [
  database,
  { kind: 'function', database: '', name: 'tidy', engine: '', statement: 'CREATE FUNCTION tidy AS x -> x' },
  table('names', 'MergeTree', '(id UInt8 DEFAULT tidy(1))'),
  table('by id', 'Dictionary', "SOURCE(CLICKHOUSE(TABLE 'names'))"),
  table('orders', 'MergeTree', "(name String DEFAULT dictGet('shop.by id', 'name', 1))"),
  table('all', 'Distributed', "ENGINE = Distributed('main', 'shop', 'orders')"),
  table('totals', 'MaterializedView', 'AS SELECT * FROM shop.`all`'),
  table('report', 'View', 'AS SELECT * FROM shop.totals'),
];

test('everything comes after what it needs, in whichever order the server lists it', async () => {
  const shuffled = fc.shuffledSubarray(chain, { minLength: chain.length });
  await fc.assert(
    fc.property(shuffled, (all) => void expect(inDependencyOrder(all).map(idOf)).toEqual(chain.map(idOf))),
    { seed: 1 },
  );
});

test('a Distributed table brings along only what it needs', () => {
  expect(inDependencyOrder(chain, [chain[5]!])).toEqual(chain.slice(0, 6));
});

test('tables that name each other are each listed once', () => {
  const pair = [table('a', 'Merge', "COMMENT 'b'"), table('b', 'Merge', "COMMENT 'a'")];
  expect(inDependencyOrder(pair)).toHaveLength(2);
});
