import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync, mkdirSync, readdirSync } from 'node:fs';
import { join, posix } from 'node:path';
import { promisify } from 'node:util';
import stan from 'node-nats-streaming';
import { followReadinessProbe } from '../../src/sandbox/probes.ts';
import { scratchFolder } from '../../src/sandbox/process.ts';
import type { Container, PodProgram } from '../../src/sandbox/program.ts';
import type { Client, Servers } from './servers.ts';

/** The tables that the server's SQL store expects and does not create. */
const TABLES = `
  create table ServerInfo (uniquerow int primary key default 1, id text, proto bytea, version int);
  create table StoreLock (id text, tick bigint default 0);
  create table Clients (id text primary key, hbinbox text, proto bytea);
  create table Channels (id int primary key, name text not null, deleted bool default false,
    maxseq bigint default 0, maxmsgs int default 0, maxbytes bigint default 0, maxage bigint default 0);
  create table Messages (id int, seq bigint, timestamp bigint, size int, data bytea, primary key (id, seq));
  create table Subscriptions (id int, subid bigint, lastsent bigint default 0, proto bytea,
    deleted bool default false, primary key (id, subid));
  create table SubsPending (subid bigint, row bigint, seq bigint default 0, lastsent bigint default 0,
    pending bytea, acks bytea, primary key (subid, row));`;

function serve(container: Container, program: string, args: string[], cwd?: string) {
  const { child, exited } = container.spawn(program, args, { cwd });
  container.stopping.onabort = () => child.kill();
  return exited;
}

const nats: PodProgram = (container) => {
  followReadinessProbe(container);
  return serve(container, 'nats-server', ['-a', container.ip]);
};

/** Serves an empty store in each database that the container's `args` name. */
const postgres: PodProgram = async (container) => {
  const versions = '/usr/lib/postgresql';
  const bin = join(versions, readdirSync(versions).sort().at(-1)!, 'bin');
  // PostgreSQL does not run as root.
  const unprivileged =
    process.getuid?.() === 0 ? ['--reuid=postgres', '--regid=postgres', '--clear-groups'] : [];
  const line = (tool: string, ...args: string[]) => [...unprivileged, join(bin, tool), ...args];
  const run = (tool: string, ...args: string[]) =>
    promisify(execFile)('setpriv', line(tool, ...args), { cwd: '/' });
  const scratch = scratchFolder();
  container.killed.onabort = () => void scratch.remove();
  chmodSync(scratch.path, 0o777);
  const data = join(scratch.path, 'data');
  await run('initdb', '-D', data, '-U', 'stan', '-A', 'trust', '--no-sync');
  const options = ['-D', data, '-h', container.ip, '-k', '', '-c', 'fsync=off'];
  const exited = serve(container, 'setpriv', line('postgres', ...options), '/');
  const address = ['-h', container.ip, '-U', 'stan'];
  while (!(await run('pg_isready', ...address).catch(() => false))) container.killed.throwIfAborted();
  for (const database of container.args) {
    await run('createdb', ...address, database);
    await run('psql', ...address, '-c', TABLES, database);
  }
  container.setReady(true);
  return exited;
};

/** The pod's own command line, with its paths and its NATS address moved to where they are on this machine. */
function streaming(program: string): PodProgram {
  return (container) => {
    const words = [...container.command.slice(1), ...container.args];
    const args = words.map((word, index) => {
      const flag = words[index - 1] ?? '';
      if (['-dir', '--cluster_log_path', '-sc'].includes(flag))
        return container.hostPath(posix.resolve('/', word));
      if (flag !== '-nats_server') return word;
      const [ip] = container.resolve(new URL(word).hostname);
      if (!ip) throw new Error(`${word} leads to no pod`);
      return `nats://${ip}:4222`;
    });
    const cwd = container.hostPath('/');
    mkdirSync(cwd, { recursive: true });
    followReadinessProbe(container);
    return serve(container, program, [...args, '-a', container.ip], cwd);
  };
}

function client(natsIp: string, clusterId: string): Client {
  let open: stan.Stan | undefined;
  const close = () => {
    // Closing the session would wait for a server that may be gone.
    (open as any)?.closeWithError('close', new Error('closed'));
    open = undefined;
  };
  const session = async <T>(use: (connection: stan.Stan) => Promise<T>) => {
    try {
      if (!open) {
        const options = { url: `nats://${natsIp}:4222`, connectTimeout: 1000, ackTimeout: 2000 };
        open = stan.connect(clusterId, randomUUID(), options).on('error', () => {});
        await once(open, 'connect');
      }
      return await use(open);
    } catch (error) {
      close();
      throw error;
    }
  };
  return {
    close,
    publish: (channel, text) =>
      session(
        async (connection) => void (await promisify(connection.publish).call(connection, channel, text)),
      ),
    read: (channel, last) =>
      session(
        (connection) =>
          new Promise((resolve, reject) => {
            const texts: string[] = [];
            const options = connection.subscriptionOptions().setDeliverAllAvailable();
            const subscription = connection.subscribe(channel, options).on('error', reject);
            const timer = setTimeout(reject, 10_000, new Error(`${last} was not delivered`));
            subscription.on('message', (message: stan.Message) => {
              texts.push(String(message.getData()));
              if (texts.at(-1) !== last) return;
              clearTimeout(timer);
              subscription.unsubscribe();
              resolve(texts);
            });
          }),
      ),
  };
}

export function realServers(program: string): Servers {
  return { programs: { 'nats-core': nats, postgres, 'nats-streaming': streaming(program) }, client };
}
