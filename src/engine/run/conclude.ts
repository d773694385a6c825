import { backoff } from '../../kube/backoff.ts';
import type { Finding } from '../approval.ts';
import { composeStatus } from '../status/compose.ts';
import { verdictOf } from '../status/conditions.ts';
import type { Pass } from './pass.ts';
import type { Reconciled } from './reconcile.ts';

const NEVER = Number.POSITIVE_INFINITY;

/** What is in the way of a name is someone else's, so no watch tells when it goes. */
const CLASH_RETRY_MS = 10_000;
const QUIET_PASSES = 5;

function stalledCondition({ resource }: Pass): { reason?: string; message?: string } | undefined {
  return resource.status?.conditions?.find(({ type, status }) => type === 'Stalled' && status === 'True');
}

/** Adds what only time can tell: fights, and waits that go nowhere. Returns when that may next change. */
function addLastingTrouble(pass: Pass, findings: Finding[], now: number): number {
  const {
    memory,
    resource,
    runtime: { timing },
  } = pass;
  const fights = memory.fights?.contested(now) ?? [];
  for (const { object, rival = 'another client' } of fights) {
    const message = `${rival} keeps changing ${object}, which is now mended ever less often; stop it, or make the spec agree with it`;
    findings.push({ state: 'stalled', reason: 'Contested', message });
  }
  const fightsDueAt = Math.min(...fights.map(({ dueAt }) => dueAt));

  const [first] = findings;
  const on = `${resource.metadata.generation}:${findings.map(({ message }) => message)}`;
  if (memory.waiting?.on !== on) memory.waiting = first && { on, since: now };
  if (!first || !memory.waiting || findings.some(({ state }) => state === 'stalled')) return fightsDueAt;

  const message = `${first.message}, and nothing has moved for a long time; kubectl describe shows why`;
  const stalledAlready =
    stalledCondition(pass)?.message === message &&
    resource.status?.observedGeneration === resource.metadata.generation;
  const stallsAt = memory.waiting.since + timing.stallAfterMs;
  if (now < stallsAt && !stalledAlready) return Math.min(fightsDueAt, stallsAt);
  findings.push({ state: 'stalled', reason: 'NoProgress', message });
  return fightsDueAt;
}

/**
 * Writes the status, and resolves to when the resource needs its next pass if nothing changes. A pass is
 * `overtaken` when something has happened to its servers since it looked at them.
 */
export async function conclude(pass: Pass, facts: Reconciled, overtaken: boolean): Promise<number> {
  const { runtime, store, memory } = pass;
  const { operator } = runtime;
  const now = Date.now();
  const findings = [...facts.findings];
  const troubleDueAt = facts.paused ? NEVER : addLastingTrouble(pass, findings, now);
  const { state, reason, message } = verdictOf({ ...facts, findings });

  // A pass that is to be followed at once has nothing to say yet, unless the status would mislead meanwhile.
  const wasReady = store.resource.status?.conditions?.[0]?.status === 'True';
  const passing = pass.again && memory.run < QUIET_PASSES && state !== 'stalled';
  // A failover may be waiting for this pass to end. It is let through only once in a row.
  const inTheWay = overtaken && !pass.again && memory.run === 0 && state !== 'stalled';
  if (inTheWay) pass.again = true;
  if (inTheWay || (passing && (state === 'ready' || !wasReady))) await store.save();
  else {
    const before = stalledCondition(pass);
    const isNews =
      before?.reason !== reason ||
      pass.resource.status?.observedGeneration !== pass.resource.metadata.generation;
    if (state === 'stalled' && isNews) pass.announce('Warning', reason, message);
    // The status comes last, so that whoever waits on it finds the pass's writes made.
    await pass.finish();
    await store.save(composeStatus(operator, store.resource, { ...facts, findings }, now));
  }
  runtime.emit({
    type: 'state',
    operator,
    resource: store.resource,
    ready: state === 'ready',
    stalled: state === 'stalled' ? reason : undefined,
  });

  const waitedMs = now - (memory.waiting?.since ?? now);
  const clash = findings.some((finding) => finding.state === 'stalled' && finding.reason === 'NameClash');
  return Math.min(
    troubleDueAt,
    facts.renewAt ?? NEVER,
    findings.some(({ poll }) => poll) && !pass.failed
      ? now + Math.min(Math.max(waitedMs / 4, 50), 30_000)
      : NEVER,
    clash ? now + CLASH_RETRY_MS : NEVER,
    facts.paused ? NEVER : now + (operator.task?.pollMs ?? NEVER),
  );
}

export function retryDelay({ stale, failed, memory }: Pass): number {
  if (failed) return backoff(memory.failures, 500, 30_000);
  return stale ? backoff(memory.failures, 20, 2000) : NEVER;
}
