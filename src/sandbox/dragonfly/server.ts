import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createServer, type Server, type Socket } from 'node:net';
import { setTimeout } from 'node:timers/promises';
import { createServer as createTlsServer } from 'node:tls';
import { type Answer, Front, type Intercept } from './front.ts';
import { flagsOf, type Host } from './host.ts';
import { Link } from './link.ts';
import { Valkey } from './valkey.ts';

const LOADING = new Error('LOADING Dragonfly is loading the dataset in memory');
/** Releases differ on CONFIG, so the stand-in refuses it as the stricter ones do. */
const WHILE_LOADING = new Set(['AUTH', 'CLIENT', 'DBSIZE', 'HELLO', 'INFO', 'REPLICAOF', 'SLAVEOF']);

/**
 * Valkey behind an adapter that acts as Dragonfly does towards an operator, after `server_family.cc` and
 * `dflycmd.cc`. Dragonfly's own commands are served on the admin port only.
 */
export class StandIn {
  readonly #host: Host;
  readonly #flags: Map<string, string>;
  readonly #valkey: Valkey;
  readonly #link: Link;
  readonly #id = randomBytes(20).toString('hex');
  readonly #startedAt = Date.now();
  readonly #loadMs: number;
  readonly #fronts = new Set<Front>();
  readonly #clients = new Set<Front>();
  #readsSnapshotUntil = 0;
  #takenOver = false;

  constructor(host: Host, valkeyProgram: string) {
    this.#host = host;
    this.#flags = new Map([['dbfilename', 'dump-{timestamp}'], ['snapshot_cron', ''], ...flagsOf(host)]);
    const dir = this.#flags.get('dir');
    this.#loadMs = Number(host.env.STAND_IN_LOAD_MS ?? 0);
    this.#valkey = new Valkey(host, valkeyProgram, host.hostPath(dir?.startsWith('/') ? dir : '/data'));
    const breakOnRestart = this.#flags.get('break_replication_on_master_restart') === 'true';
    this.#link = new Link(host, this.#valkey, { breakOnRestart, loadMs: this.#loadMs });
  }

  /** Resolves to the exit code. `beforeStop` stands for a preStop hook. */
  run(beforeStop?: () => Promise<void>): Promise<number> {
    const serve = async (): Promise<number> => {
      await this.#start();
      await this.#host.untilStopping();
      await beforeStop?.();
      const saves = this.#flags.get('dbfilename') && !this.#loading && !this.#takenOver;
      return this.#shutDown(saves ? 'SAVE' : 'NOSAVE');
    };
    return Promise.race([serve(), this.#valkey.exited]);
  }

  async hasReplicas(): Promise<boolean> {
    return (await this.#valkey.replicaCount()) > 0;
  }

  get #loading(): boolean {
    return this.#link.syncing || Date.now() < this.#readsSnapshotUntil;
  }

  async #start(): Promise<void> {
    const clients = this.#clientServer((socket) => {
      const front = this.#accept(socket, false, (command) => this.#refuse(command, this.#takenOver));
      this.#clients.add(front);
    });
    const admins = createServer((socket) => {
      const intercept: Intercept = (command) => this.#refuse(command, false) ?? this.#own(command);
      this.#accept(socket, this.#flags.get('admin_nopass') === 'true', intercept);
    });
    await this.#valkey.start(this.#flags);
    if (await this.#valkey.call('DBSIZE')) this.#readsSnapshotUntil = Date.now() + this.#loadMs;
    await this.#link.listen();
    await this.#host.listen(clients, Number(this.#flags.get('port') ?? 6379));
    await this.#host.listen(admins, Number(this.#flags.get('admin_port') ?? 9999));
    this.#host.setReady(true);
  }

  #clientServer(accept: (socket: Socket) => void): Server {
    if (this.#flags.get('tls') !== 'true') return createServer(accept);
    const [cert, key, ca] = ['tls_cert_file', 'tls_key_file', 'tls_ca_cert_file'].map((flag) => {
      const path = this.#flags.get(flag);
      return path && readFileSync(this.#host.hostPath(path));
    });
    if (!ca && !this.#flags.get('requirepass'))
      throw new Error('TLS configured but no authentication method is used!');
    return createTlsServer({ cert, key, ca, requestCert: !!ca }, accept);
  }

  #accept(socket: Socket, trusted: boolean, intercept: Intercept): Front {
    const front = new Front(socket);
    this.#fronts.add(front);
    socket.on('close', () => {
      this.#fronts.delete(front);
      this.#clients.delete(front);
    });
    front.serve(this.#valkey, trusted, intercept);
    return front;
  }

  #refuse([name = '']: string[], locked: boolean): ReturnType<Intercept> {
    const command = name.toUpperCase();
    const refused = (locked && command !== 'PING') || (this.#loading && !WHILE_LOADING.has(command));
    return refused ? () => Promise.reject(LOADING) : undefined;
  }

  #own([name = '', first = '', second = '', third = '']: string[]): ReturnType<Intercept> {
    const ok = (work: () => unknown) => async (): Promise<Answer> => {
      await work();
      return 'OK';
    };
    const replicaOf = ok(() => {
      if (!this.#link.following && this.#loading) throw LOADING;
      return first.toUpperCase() === 'NO' ? this.#link.stop() : this.#link.follow(first, Number(second));
    });
    const handlers: Record<string, () => Promise<Answer>> = {
      INFO: async () => ({ value: await this.#info(first.toLowerCase()) }),
      REPLICAOF: replicaOf,
      SLAVEOF: replicaOf,
      REPLTAKEOVER: ok(() => this.#link.takeOver(Number(first))),
      'DFLY TAKEOVER': ok(() => this.#yieldTo(third, Date.now() + Number(second) * 1000)),
      'REPLCONF CAPA': async () => {
        if (this.#link.following) throw new Error('Replicating a replica is unsupported');
        return { value: this.#id, thenRaw: true };
      },
      'CONFIG GET': async () => ({
        value: this.#flags.has(second) ? [second, this.#flags.get(second) ?? ''] : [],
      }),
      'CONFIG SET': ok(() => this.#flags.set(second, third)),
      'CLIENT LIST': async () => ({
        value: [...this.#fronts]
          .map(
            ({ address, socket }, id) =>
              `id=${id} addr=${address} laddr=${this.#host.ip}:${socket.localPort} name=\n`,
          )
          .join(''),
      }),
      'CLIENT KILL': async () => {
        const doomed = [...this.#fronts].filter(({ address }) => address === (third || second));
        for (const { socket } of doomed) socket.destroy();
        return { value: doomed.length };
      },
    };
    return handlers[`${name} ${first}`.toUpperCase()] ?? handlers[name.toUpperCase()];
  }

  async #info(wanted: string): Promise<string> {
    const sections: Record<string, () => Promise<object>> = {
      server: async () => ({
        dragonfly_version: 'stand-in',
        uptime_in_seconds: Math.floor((Date.now() - this.#startedAt) / 1000),
      }),
      persistence: async () => ({ loading: Number(this.#loading) }),
      replication: async () =>
        (await this.#link.fields()) ?? {
          role: 'master',
          connected_slaves: await this.#valkey.replicaCount(),
          master_replid: this.#id,
        },
      keyspace: async () => ({ db0: 'keys=0', ...Object.fromEntries(await this.#valkey.info('keyspace')) }),
    };
    const asked = Object.entries(sections).filter(([name]) => !wanted || name === wanted);
    return (await Promise.all(asked.map(([, read]) => read())))
      .flatMap((fields) => Object.entries(fields))
      .map(([key, value]) => (value === undefined ? '' : `${key}:${value}\r\n`))
      .join('');
  }

  /** Locks clients out until the replica has every write, then gives the others the same chance, and exits. */
  async #yieldTo(replica: string, deadline: number): Promise<void> {
    if (this.#takenOver) throw new Error('Takeover failed!');
    this.#takenOver = true;
    const busy = (): boolean => [...this.#clients].some(({ pending }) => pending);
    while (busy() && Date.now() < deadline) await setTimeout(5);
    const offset = Number((await this.#valkey.info('replication')).get('master_repl_offset'));
    if (busy() || !(await this.#valkey.caughtUp(offset, deadline, replica))) {
      this.#takenOver = false;
      throw new Error('Takeover failed!');
    }
    void this.#valkey
      .caughtUp(offset, deadline)
      .catch(() => {})
      .then(() => this.#shutDown('NOSAVE'));
  }

  async #shutDown(mode: 'SAVE' | 'NOSAVE'): Promise<number> {
    await this.#valkey.call('SHUTDOWN', mode, 'NOW', 'FORCE').catch(() => {});
    return this.#valkey.exited;
  }
}
