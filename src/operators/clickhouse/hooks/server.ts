import { Agent as HttpAgent } from 'node:http';
import { Agent as HttpsAgent } from 'node:https';
import { isIPv6 } from 'node:net';
import { type ClickHouseClient, ClickHouseLogLevel, createClient } from '@clickhouse/client';
import { type Group, type Member, messageOf } from '../../../index.ts';
import { mainContainer } from '../objects/container.ts';
import { OPERATOR_USER, type Settings } from '../settings.ts';
import type { Sql } from './sql.ts';

export const codes = { timeout: 159, replicaExists: 253, replicaActive: 305 } as const;

type QuerySettings = Record<string, string | number>;

const READ_MS = 5000;
const CHANGE_MS = 20_000;

/** An error that the server itself answered with. */
export class ServerError extends Error {
  readonly code: number;

  /** Quoted values may be credentials from a table's definition, so only paths are kept. */
  constructor(code: number, answer: string) {
    const [line = ''] = answer.split('\n');
    const text = line
      .replace(
        /^Code: \d+[.,] (?:e\.displayText\(\) = )?(?:DB::Exception: )?|, e\.what\(\).*| \(version .*/g,
        '',
      )
      .replace(/'[^']*'/g, (quoted) => (quoted.startsWith("'/") ? quoted : "'...'"));
    super(`error ${code}: ${text.slice(0, 400)}`);
    this.code = code;
  }
}

/** For `catch`: turns the server's own error into a value, and throws any other. */
export function refusal(error: unknown): ServerError {
  if (error instanceof ServerError) return error;
  throw error;
}

/** What lasts as long as a pod. */
interface Connection {
  client: ClickHouseClient;
  /** Hints that save work. A new process starts without them. */
  notes: { addresses?: string; inserts?: { count: number; since: number } };
  close(): unknown;
}

/** The pod's own ports count, since the spec may be ahead of it. */
function urlOf({ pod, name, ip = '' }: Member, settings: Settings): URL {
  const ports = mainContainer(pod?.spec)?.ports ?? [];
  const named = (port: string): number | undefined => ports.find((each) => each.name === port)?.containerPort;
  const plain = named('http') ?? settings.hosts[name]?.httpPort;
  const [scheme, port] = !plain && named('https') ? ['https', named('https')] : ['http', plain ?? 8123];
  return new URL(`${scheme}://${isIPv6(ip) ? `[${ip}]` : ip}:${port}`);
}

function open(url: URL): Connection {
  // No certificate names a pod's IP, and the spec names no authority. TLS here only keeps out listeners.
  const agent = url.protocol === 'https:' ? new HttpsAgent({ rejectUnauthorized: false }) : new HttpAgent();
  const client = createClient({ url, http_agent: agent, log: { level: ClickHouseLogLevel.OFF } });
  return { client, notes: {}, close: () => client.close() };
}

/** SQL to one member. Every failure throws: none looks like an empty answer. */
export class Server {
  readonly name: string;
  readonly notes: Connection['notes'];
  readonly #client: ClickHouseClient;
  readonly #group: Group<Settings>;

  private constructor(name: string, connection: Connection, group: Group<Settings>) {
    this.name = name;
    this.notes = connection.notes;
    this.#client = connection.client;
    this.#group = group;
  }

  static async of(member: Member, group: Group<Settings>): Promise<Server> {
    const connection = await group.connection(member, async () => open(urlOf(member, group.settings)));
    return new Server(member.name, connection, group);
  }

  /** 64-bit numbers may arrive as strings. */
  rows<Row>(query: Sql, settings: QuerySettings = {}): Promise<Row[]> {
    return this.#send(query, settings, READ_MS, async (request) => {
      const result = await this.#client.query({ ...request, format: 'JSON' });
      return (await result.json<Row>()).data;
    });
  }

  async row<Row>(query: Sql): Promise<Row> {
    const [row] = await this.rows<Row>(query);
    if (!row) throw new Error(`${this.name} answered with no row`);
    return row;
  }

  async run(statement: Sql, settings: QuerySettings = {}): Promise<void> {
    await this.#send(statement, settings, CHANGE_MS, (request) => this.#client.command(request));
  }

  async #send<T>(
    { text }: Sql,
    settings: QuerySettings,
    timeoutMs: number,
    send: (request: Parameters<ClickHouseClient['command']>[0]) => Promise<T>,
  ): Promise<T> {
    const timeout = AbortSignal.timeout(timeoutMs);
    try {
      return await send({
        query: text,
        auth: { username: OPERATOR_USER, password: this.#group.settings.password },
        // Without this, an error that comes after the first rows arrives with status 200.
        clickhouse_settings: { wait_end_of_query: 1, ...settings },
        abort_signal: AbortSignal.any([this.#group.signal, timeout]),
      });
    } catch (cause) {
      const message = timeout.aborted ? `no answer within ${timeoutMs / 1000} s` : messageOf(cause);
      const code = Number(/^Code: (\d+)/.exec(message)?.[1] ?? (cause as { code?: string }).code);
      throw code ? new ServerError(code, message) : new Error(`${this.name}: ${message}`, { cause });
    }
  }
}
