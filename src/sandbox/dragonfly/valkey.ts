import { randomUUID } from 'node:crypto';
import { mkdirSync, readFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import type { Host } from './host.ts';
import { Caller, type Value } from './resp.ts';

const PORT = 16379;
const USER = 'stand-in';
const NEVER = '1000000';

/** The real server that holds the data. Only the adapter talks to it. */
export class Valkey {
  readonly exited: Promise<number>;
  readonly #host: Host;
  readonly #password = randomUUID();
  #control?: Caller;

  constructor(host: Host, program: string, dir: string) {
    this.#host = host;
    mkdirSync(dir, { recursive: true });
    const config = {
      bind: host.ip,
      port: String(PORT),
      'protected-mode': 'no',
      dir,
      loglevel: 'warning',
      save: '',
      // Dragonfly syncs without touching the disk, sends nothing while idle, and never times a link out.
      'repl-diskless-sync-delay': '0',
      'repl-diskless-load': 'swapdb',
      'repl-ping-replica-period': NEVER,
      'repl-timeout': NEVER,
      'replica-announce-ip': host.ip,
      hz: '100',
    };
    this.exited = host.spawn(
      program,
      Object.entries(config).flatMap(([key, value]) => [`--${key}`, value]),
    ).exited;
  }

  /** Resolves once the snapshot is loaded and the users are set. */
  async start(flags: Map<string, string>): Promise<void> {
    while (!this.#control) {
      await setTimeout(10, undefined, { signal: this.#host.killed });
      this.#control = await this.connect(false).catch(() => undefined);
    }
    while ((await this.info('persistence')).get('loading') !== '0') await setTimeout(10);
    await this.call('ACL', 'SETUSER', USER, 'on', `>${this.#password}`, '~*', '&*', '+@all');
    await this.call('AUTH', USER, this.#password);
    await this.call('CONFIG', 'SET', 'requirepass', flags.get('requirepass') ?? '');
    const aclFile = flags.get('aclfile');
    const acl = aclFile ? readFileSync(this.#host.hostPath(aclFile), 'utf8') : '';
    for (const [, rules = ''] of acl.matchAll(/^user\s+(.+)$/gim)) {
      await this.call('ACL', 'SETUSER', ...rules.trim().split(/\s+/));
    }
  }

  /** A new connection, which needs no password if it is `trusted`. */
  async connect(trusted: boolean): Promise<Caller> {
    const caller = await Caller.open({ host: this.#host.ip, port: PORT });
    if (trusted) await caller.call('AUTH', USER, this.#password);
    return caller;
  }

  call(...command: string[]): Promise<Value> {
    return this.#control?.call(...command) ?? Promise.reject(new Error('Valkey has not started'));
  }

  async info(section: string): Promise<Map<string, string>> {
    const lines = String(await this.call('INFO', section)).matchAll(/^(\w+):(.*)$/gm);
    return new Map([...lines].map(([, key = '', value = '']) => [key, value]));
  }

  async replicaCount(): Promise<number> {
    return Number((await this.info('replication')).get('connected_slaves'));
  }

  /** Whether one replica, or else all, acknowledged `offset` in time. */
  async caughtUp(offset: number, deadline: number, only?: string): Promise<boolean> {
    do {
      // A message in the stream gives WAIT something to ask the replicas to acknowledge.
      await this.call('PUBLISH', 'takeover', '');
      await this.call('WAIT', String(await this.replicaCount()), '10');
      const replicas = [...(await this.info('replication')).values()].flatMap((line) => {
        const [, ip, acknowledged] = /^ip=([^,]+),.*offset=(\d+)/.exec(line) ?? [];
        return ip && (!only || ip === only) ? [Number(acknowledged)] : [];
      });
      if (only && !replicas.length) return false;
      if (replicas.every((acknowledged) => acknowledged >= offset)) return true;
    } while (Date.now() < deadline);
    return false;
  }
}
