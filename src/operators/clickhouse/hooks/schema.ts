import { since } from '../version.ts';
import type { Definition } from './definitions.ts';
import type { Seen } from './observe.ts';
import { identifier, Sql, sql } from './sql.ts';

const BUILT_IN = ['system', 'information_schema', 'INFORMATION_SCHEMA', '_temporary_and_external_tables'];

/** Any other database gets its tables from elsewhere. */
const HOLDS_TABLES = ['Ordinary', 'Atomic', 'Memory', 'Lazy', 'Replicated'];

/** A table's UUID can be part of its ZooKeeper path, and its definition can hold credentials. */
function showEverything({ version }: Seen): Record<string, number> {
  return {
    ...(version >= since.tableUuids && { show_table_uuid_in_table_create_query_if_not_nil: 1 }),
    ...(version >= since.shownSecrets && { format_display_secrets_in_show_and_select: 1 }),
  };
}

export function databasesOf({ server }: Seen): Promise<{ name: string; engine: string }[]> {
  return server.rows(sql`SELECT name, engine FROM system.databases WHERE name NOT IN ${BUILT_IN}`);
}

/** The tables that a server keeps itself, including the inner ones of materialized views. */
export async function tablesOf(seen: Seen): Promise<Definition[]> {
  const databases = (await databasesOf(seen)).filter(({ engine }) => HOLDS_TABLES.includes(engine));
  if (databases.length === 0) return [];
  const tables = await seen.server.rows<Omit<Definition, 'kind'>>(
    sql`
      SELECT database, name, engine, create_table_query AS statement FROM system.tables
      WHERE database IN ${databases.map(({ name }) => name)}`,
    showEverything(seen),
  );
  return tables.map((table) => ({ kind: 'table', ...table }));
}

export async function schemaOf(seen: Seen): Promise<Definition[]> {
  const { server, version } = seen;
  const schema: Definition[] = [];
  for (const { name, engine } of await databasesOf(seen)) {
    const query = sql`SHOW CREATE DATABASE ${identifier(name)}`;
    const [shown] = await server.rows<{ statement: string }>(query, showEverything(seen));
    schema.push({ kind: 'database', database: name, name: '', engine, statement: shown?.statement ?? '' });
  }
  if (version >= since.functions) {
    const functions = await server.rows<{ name: string; statement: string }>(
      sql`SELECT name, create_query AS statement FROM system.functions WHERE create_query != ''`,
    );
    schema.push(
      ...functions.map((each) => ({ kind: 'function' as const, database: '', engine: '', ...each })),
    );
  }
  const tables = await tablesOf(seen);
  return [...schema, ...tables.filter(({ name }) => !/^\.(?:inner|tmp)[._]/.test(name))];
}

/** What an older release created must be allowed on a newer one too. */
export function create({ server, version }: Seen, { statement }: Definition): Promise<void> {
  const outdatedForms = {
    allow_deprecated_database_ordinary: 1,
    allow_deprecated_syntax_for_merge_tree: 1,
    allow_suspicious_low_cardinality_types: 1,
  };
  return server.run(new Sql(statement), version >= since.deprecations ? outdatedForms : {});
}
