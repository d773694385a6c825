import type { Info } from './info.ts';
import type { Marked } from './marks.ts';

/** How long a master may be silent before that counts as a failure. */
export const GRACE_MS = 5000;
/** How long a master that looks well to Kubernetes and to its replicas may be both silent and idle. */
export const IDLE_MS = 30_000;
/** Uptime comes in whole seconds, and is read against the operator's clock. */
const CLOCK_SLACK_S = 2;

/** All that the election knows of one member. */
export interface Candidate extends Marked {
  name: string;
  ip?: string;
  /** Absent if the server does not answer. */
  info?: Info;
  /** Its process may be running. Kubernetes goes on saying so after a node is lost. */
  alive: boolean;
  /** Its address answered that nothing listens there. */
  refused: boolean;
  /** Kubernetes would send it traffic. */
  ready: boolean;
  /** It is being deleted or scaled away. */
  departing: boolean;
  /** Its claim may hold a snapshot. */
  stored: boolean;
  /** It was the last master that the resource had. */
  ledLast: boolean;
  downForMs: number;
  idleForMs: number;
}

export type Answering<C extends Candidate = Candidate> = C & { info: Info; ip: string };

export type Verdict<C extends Candidate> =
  /** It is the master already. */
  | { action: 'keep'; master: Answering<C>; term: number }
  | { action: 'promote'; master: Answering<C>; term: number }
  /** The master does not answer the operator, but may be serving. */
  | { action: 'spare'; silent: C }
  /** `best` could lead, but the `absent` may hold newer data. */
  | { action: 'hold'; best: Answering<C>; absent: C[]; term: number }
  | { action: 'none' };

export function answers<C extends Candidate>(candidate: C): candidate is Answering<C> {
  return candidate.info !== undefined && candidate.ip !== undefined;
}

export function restartedSince(before: { startedAt: number }, now: Info): boolean {
  return now.startedAt > before.startedAt + CLOCK_SLACK_S;
}

/** The term of a master that has not restarted since it was chosen. */
function termLed(self: Answering, all: Candidate[]): number | undefined {
  const { info, nomination } = self;
  const outdone = info.keys === 0 && all.some((other) => other.info?.keys);
  if (nomination && !outdone && !restartedSince(nomination, info)) return nomination.term;
  const recorded = termOf(info.id, all);
  if (recorded !== undefined) return recorded;
  // What remains is a master that another operator chose, or a process that has just started.
  const replicas = all.filter(answers).filter((other) => other.info.role === 'replica');
  if (replicas.some((replica) => replica.info.id === info.id && hasCopy(replica))) return 0;
  const orphans = replicas.some(
    (replica) => replica.info.masterHost === self.ip && replica.info.id !== info.id,
  );
  return self.label === 'master' && !self.reign && !orphans && !outdone && !info.loading ? 0 : undefined;
}

function termOf(id: string, all: Candidate[]): number | undefined {
  const terms = all.flatMap(({ reign }) => (reign?.id === id ? [reign.term] : []));
  return terms.length ? Math.max(...terms) : undefined;
}

/** Older servers hide their offset once the link is down; the label then says that they had synced. */
function hasCopy({ info, label }: Answering): boolean {
  return !info.loading && (info.offset !== undefined || (!info.linked && label === 'replica'));
}

/** The term whose data a server holds in memory. It has none if it holds a snapshot, a part, or nothing. */
function termHeld(candidate: Answering, all: Candidate[]): number | undefined {
  if (candidate.info.role === 'master') return termLed(candidate, all);
  return hasCopy(candidate) ? (termOf(candidate.info.id, all) ?? 0) : undefined;
}

/** Higher is better, and an earlier entry outweighs all later ones. */
function merit(candidate: Answering, all: Candidate[]): (number | boolean)[] {
  const { info } = candidate;
  return [
    info.keys > 0,
    termHeld(candidate, all) ?? -1,
    info.role === 'master',
    info.offset ?? -1,
    all.filter((other) => other.info?.role === 'replica' && other.info.id === info.id).length,
    candidate.ledLast,
    info.keys,
    !candidate.departing,
    candidate.ready,
  ];
}

function bestOf<C extends Candidate>(field: Answering<C>[], all: C[]): Answering<C> | undefined {
  const merits = field.map((candidate) => ({ candidate, merit: merit(candidate, all).map(Number) }));
  merits.sort((a, b) => b.merit.map((value, index) => value - (a.merit[index] ?? 0)).find(Boolean) ?? 0);
  return merits[0]?.candidate;
}

/**
 * The operator's own view is not enough to condemn a master, since the operator may be the one cut off. Nor
 * is an open link enough to spare it, since a lost node closes nothing. Only arriving writes prove life.
 */
function mayBeServing(silent: Candidate, all: Candidate[]): boolean {
  if (!silent.alive) return false;
  const witnesses = all.filter(({ info }) => info?.linked && info.masterHost === silent.ip);
  if (!witnesses.length) return !silent.refused && silent.downForMs < GRACE_MS;
  if (!silent.ready || silent.departing) return silent.downForMs < GRACE_MS;
  return silent.downForMs < IDLE_MS || witnesses.some(({ idleForMs }) => idleForMs < IDLE_MS);
}

/** A server that has been part of the group, and may still be running where the operator cannot hear it. */
export function isUnheard({ info, alive, refused, ready, label, reign }: Candidate): boolean {
  // Some network policies refuse a connection instead of dropping it.
  return !info && alive && (ready || !refused) && (label !== undefined || reign !== undefined);
}

/** Whether a member that cannot stand now may yet turn out to hold newer data than the best that can. */
function mayHoldMore(member: Candidate, best: Answering, all: Candidate[]): boolean {
  const held = termHeld(best, all);
  if (held !== undefined) return isUnheard(member) && (member.reign?.term ?? 0) > held;
  if (isUnheard(member)) return true;
  const hasNewestSnapshot = best.ledLast && best.info.keys > 0;
  return !hasNewestSnapshot && (member.stored || !!member.info?.loading);
}

export function nextTerm(all: Candidate[]): number {
  return (
    1 + Math.max(0, ...all.flatMap(({ reign, nomination }) => [reign?.term ?? 0, nomination?.term ?? 0]))
  );
}

/** Decides who leads, from what the servers say now and what was written on their pods before. */
export function elect<C extends Candidate>(all: C[]): Verdict<C> {
  const answering = all.filter(answers);
  const current = Math.max(0, ...all.map(({ reign }) => reign?.term ?? 0));
  const masters = answering.filter(({ info }) => info.role === 'master');
  const term = Math.max(current, ...masters.map((master) => termLed(master, all) ?? 0));
  const incumbent = bestOf(
    masters.filter((master) => termLed(master, all) === term),
    all,
  );
  if (incumbent) return { action: 'keep', master: incumbent, term };

  const silent = all.find((member) => member.label === 'master' && !member.info && mayBeServing(member, all));
  if (silent) return { action: 'spare', silent };

  const best = bestOf(
    answering.filter(({ info }) => !info.loading),
    all,
  );
  if (!best) return { action: 'none' };
  const absent = all.filter(
    (member) => (!answers(member) || member.info.loading) && mayHoldMore(member, best, all),
  );
  return absent.length
    ? { action: 'hold', best, absent, term: nextTerm(all) }
    : { action: 'promote', master: best, term: nextTerm(all) };
}
