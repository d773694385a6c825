import { setTimeout as delay } from 'node:timers/promises';
import type { Member } from '../../index.ts';
import { callPod, z } from '../../index.ts';
import { monitorPort } from './flags.ts';

const serverz = z.object({
  /** Empty until the store is open, and on a standby. */
  cluster_id: z.string(),
  state: z.string(),
  /** The Raft role. Servers as old as 0.12 do not tell it. */
  role: z.string().optional(),
});
const channelsz = z.object({
  channels: z.array(z.object({ name: z.string(), last_seq: z.number() })).default([]),
});

export interface Server extends z.infer<typeof serverz> {
  /** It lacks messages that the leader had when the observation began. */
  behind: boolean;
}

/** The servers that answer, by member. */
export type View = ReadonlyMap<string, Server>;

type Sequences = z.infer<typeof channelsz>['channels'];

/** A follower hears of a commit up to this much later than the leader makes it. */
const COMMIT_INTERVAL_MS = 100;

export async function observeServers(members: Member[], signal: AbortSignal): Promise<View> {
  const answers = await Promise.all(
    members.map(async (member) => {
      const server = await ask(member, 'serverz', serverz, signal);
      return server ? [{ member, server }] : [];
    }),
  );
  const servers = answers.flat();
  const clustered = servers.filter(({ server }) => server.state === 'CLUSTERED');
  const leaders = clustered.filter(({ server }) => server.role === undefined || server.role === 'Leader');
  const references = clustered.length > 1 ? leaders : [];
  const committed = await Promise.all(references.map(({ member }) => sequences(member, signal)));
  const entries = servers.map(async ({ member, server }): Promise<[string, Server]> => {
    const follows = server.state === 'CLUSTERED' && server.role !== 'Leader' && references.length > 0;
    return [member.name, { ...server, behind: follows && !(await reaches(member, committed, signal)) }];
  });
  return new Map(await Promise.all(entries));
}

/** Under load a follower is always one commit behind, so it gets the time to hear of that one. */
async function reaches(
  member: Member,
  committed: (Sequences | undefined)[],
  signal: AbortSignal,
): Promise<boolean> {
  const hasAll = async (): Promise<boolean> => {
    const own = new Map((await sequences(member, signal))?.map(({ name, last_seq }) => [name, last_seq]));
    return committed.every((each) => each?.every(({ name, last_seq }) => (own.get(name) ?? 0) >= last_seq));
  };
  return (await hasAll()) || delay(3 * COMMIT_INTERVAL_MS, undefined, { signal }).then(hasAll);
}

/** The first page of channels is enough: all of them are fed from one log, in order. */
async function sequences(member: Member, signal: AbortSignal): Promise<Sequences | undefined> {
  return (await ask(member, 'channelsz?subs=1', channelsz, signal))?.channels;
}

async function ask<T>(
  { ip, pod, running }: Member,
  page: string,
  shape: z.ZodType<T>,
  signal: AbortSignal,
): Promise<T | undefined> {
  if (!ip || !running) return undefined;
  const port = monitorPort(pod?.spec.containers[0]);
  try {
    const { text } = await callPod({ ip, port, path: `/streaming/${page}`, signal, timeoutMs: 3000 });
    return shape.parse(JSON.parse(text));
  } catch {
    signal.throwIfAborted();
    return undefined;
  }
}
