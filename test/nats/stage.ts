import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { callPod } from '../../src/index.ts';
import { natsStreaming } from '../../src/operators/nats/index.ts';
import { type Bed, test as base } from '../support/index.ts';
import { realServers } from './real-servers.ts';
import type { Servers } from './servers.ts';
import { standIns } from './stand-in/index.ts';

const program = process.env.NATS_STREAMING_SERVER;

/** Ends the name of each suite, and is printed, so that no one takes one kind of run for the other. */
export const AGAINST = program ? 'against the real server' : 'against a stand-in for the server';
process.stderr.write(
  `NATS Streaming stories run ${AGAINST}${program ? `, ${program}` : '; set NATS_STREAMING_SERVER for the real one'}.\n`,
);

export const STAN = 'NatsStreamingCluster/stan';
export const PODS = 'app=nats-streaming';
export const OWN_CLAIMS = { volumeClaimTemplate: { spec: { resources: { requests: { storage: '1Gi' } } } } };

export function cluster(spec: object) {
  const metadata = { name: 'stan' };
  return {
    apiVersion: 'streaming.nats.io/v1alpha1',
    kind: 'NatsStreamingCluster',
    metadata,
    spec: { natsSvc: 'nats', ...spec },
  };
}

export function claim(name: string, accessMode: string) {
  const spec = { accessModes: [accessMode], resources: { requests: { storage: '1Gi' } } };
  return { apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata: { name }, spec };
}

export function secret(name: string, stringData: object) {
  return { apiVersion: 'v1', kind: 'Secret', metadata: { name }, stringData };
}

export function service(name: string, spec: object = { selector: { app: 'nats' } }) {
  return {
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { name },
    spec: { ports: [{ port: 4222 }], ...spec },
  };
}

/** A pod template that mounts one volume in the server's container. */
export function mounting(mountPath: string, source: object) {
  const containers = [{ name: 'stan', volumeMounts: [{ name: 'mine', mountPath }] }];
  return { spec: { containers, volumes: [{ name: 'mine', ...source }] } };
}

export const SQL = {
  store: 'SQL',
  configFile: '/etc/stan/db.conf',
  template: mounting('/etc/stan', { secret: { secretName: 'database' } }),
};

async function runPod(bed: Bed, name: string, container: object): Promise<string> {
  const spec = { containers: [{ name, ...container }] };
  await bed.apply({ apiVersion: 'v1', kind: 'Pod', metadata: { name, labels: { app: name } }, spec });
  return (await bed.ready(`Pod/${name}`)).status.podIP;
}

/** A namespace with NATS in it, and what the stories do there. */
export class Stage {
  readonly bed: Bed;
  readonly #servers: Servers;
  readonly #natsIp: string;
  readonly #ended: AbortSignal;

  constructor(bed: Bed, servers: Servers, natsIp: string, ended: AbortSignal) {
    this.bed = bed;
    this.#servers = servers;
    this.#natsIp = natsIp;
    this.#ended = ended;
  }

  /** Starts PostgreSQL with these databases, and gives their connection strings. */
  async databases(...names: string[]) {
    const ip = await runPod(this.bed, 'postgres', { image: 'postgres', args: names });
    return names.map((name) => `postgres://stan@${ip}/${name}?sslmode=disable`);
  }

  /** Starts PostgreSQL, and names it in a configuration file in a Secret. */
  async database(secretName = 'database', key = 'db.conf') {
    const [source] = await this.databases('stan');
    await this.bed.apply(
      secret(secretName, { [key]: JSON.stringify({ sql: { driver: 'postgres', source } }) }),
    );
  }

  async ready() {
    return (await this.bed.ready(STAN, 150_000)).status;
  }

  async launch(spec: object) {
    await this.bed.apply(cluster(spec));
    return this.ready();
  }

  async change(spec: object) {
    await this.bed.patch(STAN, { spec });
    return this.ready();
  }

  async approve() {
    await this.bed.stalled(STAN, 'ApprovalRequired');
    const [{ id }] = (await this.bed.get(STAN)).status.approvals;
    await this.bed.annotate(STAN, { 'keelson.dev/approve': id });
  }

  async uids(): Promise<Record<string, string | undefined>> {
    const pods = await this.bed.list('Pod', PODS);
    return Object.fromEntries(pods.map(({ metadata }) => [metadata.name, metadata.uid]));
  }

  /** Waits until these pods, by UID, have been replaced and the cluster is ready again. */
  async replaced(before: Record<string, string | undefined>) {
    await this.bed.eventually(async () => {
      const [now, roles] = await Promise.all([this.uids(), this.roles()]);
      return Object.entries(before).every(([name, uid]) => now[name] !== uid && roles[name] !== undefined);
    }, 150_000);
    return this.ready();
  }

  /** What each server that answers says of itself, asked past the operator. */
  async roles(): Promise<Record<string, string>> {
    const answers = (await this.bed.list('Pod', PODS)).map(async ({ metadata, status }) => {
      const call = { ip: status.podIP, port: 8222, path: '/streaming/serverz', signal: this.#ended };
      const { role, state, cluster_id } = JSON.parse((await callPod(call)).text);
      return state === 'STANDALONE' && !cluster_id ? [] : [[metadata.name, role ?? state]];
    });
    return Object.fromEntries((await Promise.all(answers.map((answer) => answer.catch(() => [])))).flat());
  }

  async writers() {
    const roles = Object.entries(await this.roles());
    return roles.filter(([, role]) => /^(Leader|FT_ACTIVE|STANDALONE)$/.test(role)).map(([name]) => name);
  }

  /** Publishes without pause, and watches for two servers that both write to the channel's group. */
  async traffic(channel = 'orders', group = /./) {
    const client = this.#servers.client(this.#natsIp, 'stan');
    const acknowledged: string[] = [];
    const rivals = new Set<string>();
    const stop = new AbortController();
    const repeat = async (pauseMs: number, step: () => Promise<void>) => {
      while (!stop.signal.aborted && !this.#ended.aborted)
        await step()
          .catch(() => {})
          .then(() => sleep(pauseMs));
    };
    let sent = 0;
    const publish = async () => {
      const text = `message ${sent++}`;
      await client.publish(channel, text);
      acknowledged.push(text);
    };
    let previous = '';
    const watch = async () => {
      const writers = (await this.writers()).filter((name) => group.test(name));
      // Answers come at different moments, so a hand-over can look like two writers once.
      if (writers.length > 1 && writers.join() === previous) rivals.add(previous);
      previous = writers.join();
    };
    const running = Promise.all([repeat(50, publish), repeat(300, watch)]);
    this.#ended.addEventListener('abort', () => void running.then(client.close));
    const flows = async () => {
      const before = acknowledged.length;
      await this.bed.eventually(() => acknowledged.length > before + 2, 90_000);
    };
    await flows();
    return {
      flows,
      /** Ends the traffic, and checks that it all arrived, at one writer at a time. */
      intact: async () => {
        await flows();
        stop.abort();
        await running;
        const stored = new Set(await this.bed.eventually(() => client.read(channel, acknowledged.at(-1)!)));
        expect({ lost: acknowledged.filter((text) => !stored.has(text)), rivals: [...rivals] }).toEqual({
          lost: [],
          rivals: [],
        });
      },
    };
  }
}

export const test = base.extend<{
  stage: Stage;
}>({
  stage: async ({ start }, use) => {
    const servers = program ? realServers(program) : standIns();
    const bed = await start({ operators: [natsStreaming], programs: servers.programs });
    await bed.apply(service('nats'));
    const natsIp = await runPod(bed, 'nats', {
      image: 'nats-core',
      readinessProbe: { tcpSocket: { port: 4222 } },
    });
    const ended = new AbortController();
    setMaxListeners(0, ended.signal);
    await use(new Stage(bed, servers, natsIp, ended.signal));
    ended.abort();
  },
});
