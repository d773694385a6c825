import { element, type XmlElement } from '../../../index.ts';
import { since, type Version } from '../version.ts';
import { documentOf, elementsOf, type Files, pathsOf } from './document.ts';

export const OPERATOR_PROFILE = 'clickhouse_operator';

function fileOf(values: Parameters<typeof pathsOf>[0]): string {
  return documentOf(elementsOf(pathsOf(values)));
}

function profileFile(name: string, values: Parameters<typeof pathsOf>[0]): string {
  return documentOf([element('profiles', [element(name, elementsOf(pathsOf(values)))])]);
}

/** A server renames a log table whose definition changes, so this one must stay as adopted servers have it. */
function logTable(table: string): XmlElement {
  const values = pathsOf({
    database: 'system',
    table,
    engine: 'Engine = MergeTree PARTITION BY event_date ORDER BY event_time TTL event_date + interval 30 day',
    flush_interval_milliseconds: 7500,
  });
  return element(table, elementsOf(values), { replace: 1 });
}

/** Servers merge files in the order of their names, so these come before the user's. */
export const commonDefaults: Files = {
  '01-clickhouse-01-listen.xml': fileOf({ listen_host: ['::', '0.0.0.0'], listen_try: 1 }),
  '01-clickhouse-02-logger.xml': fileOf({
    'logger/level': 'debug',
    'logger/log': '/var/log/clickhouse-server/clickhouse-server.log',
    'logger/errorlog': '/var/log/clickhouse-server/clickhouse-server.err.log',
    'logger/size': '1000M',
    'logger/count': 10,
    'logger/console': 1,
  }),
  '01-clickhouse-03-query_log.xml': documentOf([
    logTable('query_log'),
    element('query_thread_log', undefined, { remove: 1 }),
  ]),
  '01-clickhouse-04-part_log.xml': documentOf([logTable('part_log')]),
  '01-clickhouse-05-trace_log.xml': documentOf([logTable('trace_log')]),
  // Copying a table needs the credentials in its definition.
  '01-clickhouse-06-secrets.xml': fileOf({ display_secrets_in_show_and_select: 1 }),
};

/** A setting that a server does not know makes it refuse every login, so they follow the oldest server. */
export function usersDefaults(oldest: Version): Files {
  const tuned = oldest >= since.tunedProfile;
  return {
    '01-clickhouse-operator-profile.xml': profileFile(OPERATOR_PROFILE, {
      log_queries: 0,
      readonly: 0,
      max_result_rows: 0,
      max_result_bytes: 0,
      ...(tuned && { max_concurrent_queries_for_all_users: 0, os_thread_priority: 0 }),
    }),
    '02-clickhouse-default-profile.xml': profileFile('default', {
      log_queries: 1,
      connect_timeout_with_failover_ms: 1000,
      distributed_aggregation_memory_efficient: 1,
      parallel_view_processing: 1,
      load_balancing: 'nearest_hostname',
      prefer_localhost_replica: 0,
      ...(tuned && { os_thread_priority: 2, do_not_merge_across_partitions_select_final: 1 }),
    }),
  };
}
