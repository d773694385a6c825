import { once } from 'node:events';
import { connect } from 'node:net';
import { setTimeout as after } from 'node:timers/promises';
import { messageOf } from '../../index.ts';
import type { Client } from './client.ts';
import { type Info, parseInfo, SECTIONS } from './info.ts';
import { ADMIN_PORT } from './names.ts';

const REPLY_MS = 3000;
/** What Dragonfly adds to a takeover's own limit before it gives up on the master. */
const TAKEOVER_SLACK_S = 10;
/** For how long a finished save still counts as the last one before a stop. */
const SAVE_VALID_MS = 10_000;

export type Save = { state: 'saved' | 'saving' } | { state: 'failed'; error: string };

/** The connection ended before the answer came. */
export class HangUp extends Error {}

/** The longest that a takeover with this limit can take. */
export function takeoverMs(seconds: number): number {
  return (seconds + TAKEOVER_SLACK_S) * 1000 + REPLY_MS;
}

async function dial(host: string, lost: () => void): Promise<Client> {
  // The library is large and its failures are costly, so it is used only where something listens.
  const knock = connect({ host, port: ADMIN_PORT, timeout: REPLY_MS });
  knock.on('timeout', () => knock.destroy(new Error(`no connection in ${REPLY_MS / 1000} s`)));
  await once(knock, 'connect');
  knock.destroy();
  return (await import('./client.ts')).connect(host, REPLY_MS, lost);
}

/** The operator's connection to one server process. It ends with the process. */
export class Session {
  readonly #host: string;
  readonly #client: Client;
  readonly #lost: () => void;
  #progress: { offset?: number; at: number } = { at: Date.now() };
  #save: Promise<Save> | undefined;

  private constructor(host: string, client: Client, lost: () => void) {
    this.#host = host;
    this.#client = client;
    this.#lost = lost;
  }

  static async open(host: string, lost: () => void): Promise<Session> {
    return new Session(host, await dial(host, lost), lost);
  }

  /** For how long a replica has been seen to receive no write. */
  get idleForMs(): number {
    return Date.now() - this.#progress.at;
  }

  async info(): Promise<Info> {
    const sections = await Promise.all(SECTIONS.map((section) => this.#call(['INFO', section])));
    const info = parseInfo(sections.join('\n'), Date.now());
    if (info.offset !== this.#progress.offset) this.#progress = { offset: info.offset, at: Date.now() };
    return info;
  }

  async follow(masterIp: string): Promise<void> {
    await this.#call(['REPLICAOF', masterIp, String(ADMIN_PORT)]);
  }

  async stopFollowing(): Promise<void> {
    await this.#call(['REPLICAOF', 'NO', 'ONE']);
  }

  /** The master stops taking writes, waits up to `seconds` for this replica to have them all, and exits. */
  async takeOver(seconds: number): Promise<void> {
    await this.#call(['REPLTAKEOVER', String(seconds)], takeoverMs(seconds));
  }

  /** Closes every connection but those to the admin port, so that clients dial the Service again. */
  async closeClients(): Promise<void> {
    const clients = [
      ...String(await this.#call(['CLIENT', 'LIST'])).matchAll(/ addr=(\S+) laddr=\S+:(\d+) /g),
    ];
    const others = clients.filter(([, , port]) => Number(port) !== ADMIN_PORT);
    await Promise.all(others.map(([, address = '']) => this.#call(['CLIENT', 'KILL', 'ADDR', address])));
  }

  /** Sets a flag, or clears it with an empty value. One that is already set stays as it is. */
  async toggle(flag: string, value: string): Promise<void> {
    const [, current] = (await this.#call(['CONFIG', 'GET', flag])) as string[];
    if (!current !== !value) await this.#call(['CONFIG', 'SET', flag, value]);
  }

  /** Starts a save unless one is under way, and says how it stands after a moment. */
  save(): Promise<Save> {
    this.#save ??= this.#saveApart();
    return Promise.race([this.#save, after<Save>(REPLY_MS, { state: 'saving' }, { ref: false })]);
  }

  close(): void {
    if (this.#client.isOpen) this.#client.destroy();
  }

  /** SAVE holds its connection until it is done, so it gets one of its own. */
  async #saveApart(): Promise<Save> {
    let client: Client | undefined;
    try {
      client = await dial(this.#host, () => {});
      await client.sendCommand(['SAVE']);
      return { state: 'saved' };
    } catch (error) {
      return { state: 'failed', error: messageOf(error) };
    } finally {
      if (client?.isOpen) client.destroy();
      setTimeout(() => (this.#save = undefined), SAVE_VALID_MS).unref();
    }
  }

  async #call(command: string[], timeoutMs = REPLY_MS): Promise<unknown> {
    let late = false;
    const timer = setTimeout(() => {
      late = true;
      this.close();
      this.#lost();
    }, timeoutMs);
    try {
      return await this.#client.sendCommand(command);
    } catch (error) {
      if (late) throw new Error(`no answer to ${command[0]} in ${timeoutMs / 1000} s`);
      throw this.#client.isOpen ? error : new HangUp(messageOf(error));
    } finally {
      clearTimeout(timer);
    }
  }
}
