// A stand-in for ClickHouse 25.8 and its Keeper. It knows the operator's statements and little else, reads the
// mounted configuration, keeps its tables on the pod's volume, and lets a test hold back what a real one would not.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer, type RequestListener } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { join } from 'node:path';
import { text as bodyOf } from 'node:stream/consumers';
import { createAuthority } from '../../src/engine/certificates/x509.ts';
import type { Container, PodProgram } from '../support/index.ts';

interface Table {
  name: string;
  engine: string;
  statement: string;
  rows: number;
  /** Its place in Keeper, if it is replicated. */
  path?: string;
}

function fail(code: number, message: string): never {
  throw new Error(`Code: ${code}. DB::Exception: ${message}. (STAND_IN) (version 25.8.1.1)`);
}

export class World {
  /** By table path: the rows in its log, who wrote last, and its replicas. */
  readonly keeper = new Map<string, { rows: number; writer: string; replicas: Set<string> }>();
  /** The running servers, by pod. */
  readonly servers = new Map<string, Server>();
  /** Pods that fetch no parts. */
  readonly lagging = new Set<string>();
  /** Pods that run a long query. */
  readonly busy = new Set<string>();
  /** Pods that do not see their files change. */
  readonly deaf = new Set<string>();
  /** Replicas whose session outlives their server. */
  readonly lingering = new Set<string>();
  /** Statements that every server answers with an error. */
  failing?: RegExp;

  readonly program: PodProgram = async (container) => {
    const pod = container.pod.metadata.name;
    const server = new Server(this, container);
    const answer: RequestListener = async (request, response) => {
      try {
        server.logIn(request.headers.authorization, new URL(request.url!, 'http://host').searchParams);
        const data = server.execute((await bodyOf(request)).replace(/\s+FORMAT JSON$/, ''));
        response.end(data && JSON.stringify({ data }));
      } catch (error: any) {
        response.writeHead(500).end(error.message);
      }
    };
    // The image's own configuration opens the plain port.
    if (!server.config.includes('<http_port remove=')) await container.listen(createServer(answer), 8123);
    else
      await container.listen(
        createTlsServer(await createAuthority({ commonName: 'any', hours: 1 }), answer),
        8443,
      );
    this.servers.set(pod, server);
    container.setReady(true);
    await container.untilStopping();
    this.servers.delete(pod);
    return 0;
  };
}

/** All tables are in the database `default`. */
export class Server {
  tables: Table[];
  config = '';
  readonly #world: World;
  readonly #container: Container;
  readonly #pod: string;
  readonly #disk: string;

  constructor(world: World, container: Container) {
    this.#world = world;
    this.#container = container;
    this.#pod = container.pod.metadata.name;
    const folder = container.hostPath('/var/lib/clickhouse');
    mkdirSync(folder, { recursive: true });
    this.#disk = join(folder, 'tables.json');
    this.tables = existsSync(this.#disk) ? JSON.parse(readFileSync(this.#disk, 'utf8')) : [];
    this.#load();
  }

  setting(name: string): string {
    return new RegExp(`<${name}>([^<]*)<`).exec(this.config)?.[1] ?? '';
  }

  logIn(authorization = '', parameters: URLSearchParams): void {
    const basic = Buffer.from(authorization.slice('Basic '.length), 'base64').toString().split(':');
    const [user, password] = authorization ? basic : [parameters.get('user'), parameters.get('password')];
    const matches = () => {
      const own = new RegExp(`<${user}>.*?</${user}>`, 's').exec(this.config)?.[0] ?? '';
      const variable = /<password from_env="(\w+)"/.exec(own)?.[1];
      const hash = createHash('sha256').update(password!).digest('hex');
      return variable
        ? this.#container.env[variable] === password
        : own.includes(hash) || own.includes(`>${password}<`);
    };
    // A real server looks at its files every two seconds, so a user who was just added gets in soon.
    if (!matches()) this.#reload();
    if (!matches()) fail(516, `${user}: Authentication failed`);
  }

  insert(name: string, rows: number): void {
    const table = this.tables.find((each) => each.name === name)!;
    table.rows += rows;
    const log = this.#log(table);
    if (log) Object.assign(log, { rows: log.rows + rows, writer: this.setting('replica') });
    this.#save();
  }

  rowsOf(name: string): number | undefined {
    this.#fetch();
    return this.tables.find((each) => each.name === name)?.rows;
  }

  execute(statement: string): object[] | undefined {
    if (this.#world.failing?.test(statement)) fail(241, 'Memory limit exceeded');
    this.#fetch();
    if (/^(?:SELECT|SHOW)/.test(statement)) return this.#select(statement);
    const [, name = '', replica = ''] = /(?:`default`\.`(\w+)`)|REPLICA '(.*?)'/.exec(statement) ?? [];
    if (statement.startsWith('CREATE')) this.#create(statement);
    else if (statement === 'SYSTEM RELOAD CONFIG') this.#reload();
    else if (statement.startsWith('SYSTEM DROP REPLICA')) this.#dropReplica(replica, statement);
    else if (statement.startsWith('SYSTEM RESTORE REPLICA'))
      this.#log(this.#table(name))?.replicas.add(this.setting('replica'));
    else if (statement.startsWith('DROP TABLE')) {
      this.#log(this.#table(name))?.replicas.delete(this.setting('replica'));
      this.tables = this.tables.filter((table) => table.name !== name);
    } else if (!/^SYSTEM (?:SYNC REPLICA|FLUSH DISTRIBUTED|DROP DNS CACHE)/.test(statement))
      fail(62, 'Syntax error');
    this.#save();
    return undefined;
  }

  #select(query: string): object[] {
    const replicated = this.tables.filter(({ path }) => path);
    const readOnly = (table: Table) => !this.#log(table)!.replicas.has(this.setting('replica'));
    const named = ({ name }: Table) => ({ database: 'default', table: name, name });
    const wanted = (table: Table) => !/< 0 /.test(query) || query.includes(`'${this.#log(table)!.writer}'`);
    const answers: [RegExp, () => object[]][] = [
      [
        /^SELECT version\(\)/,
        () => [
          {
            version: '25.8.1.1',
            common: this.setting('keelson-common-config'),
            host: this.setting('keelson-host-config'),
            users: this.setting('format_schema'),
            read_only: replicated.filter(readOnly).length,
            lag: 0,
          },
        ],
      ],
      [/^SELECT 1$/, () => [{ 1: 1 }]],
      [/ AS now$/, () => [{ now: Math.floor(Date.now() / 1000) }]],
      [/^SHOW CREATE DATABASE/, () => [{ statement: 'CREATE DATABASE default ENGINE = Atomic' }]],
      [/FROM system.(?:functions|clusters)/, () => []],
      [/FROM system.databases/, () => [{ name: 'default', engine: 'Atomic' }]],
      [
        /FROM system.tables/,
        () =>
          this.tables
            .map((table) => ({ ...table, ...named(table) }))
            .sort((a, b) => a.name.localeCompare(b.name)),
      ],
      [
        /FROM system.replicas/,
        () =>
          replicated.map((table) => ({
            ...named(table),
            zookeeper_path: table.path,
            is_readonly: Number(readOnly(table)),
          })),
      ],
      [
        /FROM system.replication_queue/,
        () => replicated.filter((table) => table.rows < this.#log(table)!.rows && wanted(table)).map(named),
      ],
      [/FROM system.parts/, () => this.tables.map((table) => ({ ...named(table), total: `${table.rows}` }))],
      [/FROM system.processes/, () => [{ running: this.#world.busy.has(this.#pod) ? '1' : '0' }]],
      [/FROM system.events/, () => [{ inserts: '0' }]],
      [/FROM system.macros/, () => [{ replica: this.setting('replica') }]],
    ];
    return answers.find(([pattern]) => pattern.test(query))?.[1]() ?? fail(62, 'Syntax error');
  }

  #table(name: string): Table {
    return (
      this.tables.find((table) => table.name === name) ?? fail(60, `Table default.${name} does not exist`)
    );
  }

  #log({ path }: Table) {
    return path ? this.#world.keeper.get(path) : undefined;
  }

  #create(statement: string): void {
    const [, name = '', engine = 'View'] = /default\.(\w+)(?:.* ENGINE = (\w+))?/.exec(statement)!;
    for (const [, source] of statement.matchAll(/FROM default\.(\w+)/g)) this.#table(source!);
    const path = engine.startsWith('Replicated') ? `/tables/${this.setting('shard')}/${name}` : undefined;
    if (path) {
      const replica = this.setting('replica');
      const log = this.#world.keeper.get(path) ?? { rows: 0, writer: '', replicas: new Set() };
      if (log.replicas.has(replica)) fail(253, `Replica ${path}/replicas/${replica} already exists`);
      this.#world.keeper.set(path, log);
      log.replicas.add(replica);
    }
    this.tables.push({ name, engine, statement, rows: 0, path });
  }

  #dropReplica(replica: string, statement: string): void {
    const [, name, path] = /FROM TABLE .*`(\w+)`|FROM ZKPATH '(.*)'/.exec(statement) ?? [];
    const tables = this.tables.filter((table) => !name || table.name === name);
    for (const each of path ? [path] : tables.flatMap((table) => table.path ?? [])) {
      const running = this.#world.servers.get(`${replica}-0`)?.tables.some((table) => table.path === each);
      if (running || this.#world.lingering.has(replica))
        fail(305, `Can't drop replica: ${replica}, because it's active`);
      const { replicas } = this.#world.keeper.get(each)!;
      replicas.delete(replica);
      if (replicas.size === 0) this.#world.keeper.delete(each);
    }
  }

  /** Parts come only from a running replica that has them. */
  #fetch(): void {
    if (this.#world.lagging.has(this.#pod)) return;
    const everywhere = [...this.#world.servers.values()].flatMap(({ tables }) => tables);
    for (const table of this.tables.filter(({ path }) => path)) {
      table.rows = Math.max(
        table.rows,
        ...everywhere.filter(({ path }) => path === table.path).map(({ rows }) => rows),
      );
    }
    this.#save();
  }

  #save(): void {
    if (!this.#container.killed.aborted) writeFileSync(this.#disk, JSON.stringify(this.tables));
  }

  #reload(): void {
    if (!this.#world.deaf.has(this.#pod)) this.#load();
  }

  #load(): void {
    const files = ['conf.d', 'config.d', 'users.d'].flatMap((name) => {
      const folder = this.#container.hostPath(`/etc/clickhouse-server/${name}`);
      const names = readdirSync(folder).filter((file) => file.endsWith('.xml'));
      return names
        .sort()
        .map((file) => [`/etc/clickhouse-server/${name}/${file}`, readFileSync(join(folder, file), 'utf8')]);
    });
    const broken = files.find(([, content]) => !/<\/\w+>\s*$/.test(content!));
    if (broken) fail(1000, `Failed to merge config with '${broken[0]}': SAXParseException`);
    this.config = files.map(([, content]) => content).join('');
  }
}
