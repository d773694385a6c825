import { expect, test } from 'vitest';
import { ServerError } from './server.ts';
import { identifier, sql } from './sql.ts';

test('values and names stay inside their quotes', () => {
  const hostile = "a'`\\  b";
  expect(sql`DROP ${identifier('db', hostile)}\n  WHERE x IN ${[hostile, 'c']} LIMIT ${1}`.text).toBe(
    "DROP `db`.`a'\\`\\\\  b` WHERE x IN ('a\\'`\\\\  b', 'c') LIMIT 1",
  );
});

test("a server's error keeps its paths and loses the values that it quotes", () => {
  const answer =
    "Code: 36. DB::Exception: Bad key 'hunter2' in '/etc/a.xml'. (BAD_ARGUMENTS) (version 25.8.1)";
  expect(new ServerError(36, answer).message).toBe(
    "error 36: Bad key '...' in '/etc/a.xml'. (BAD_ARGUMENTS)",
  );
});
