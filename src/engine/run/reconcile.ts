import { messageOf } from '../../kube/errors.ts';
import { kinds } from '../../kube/kinds.ts';
import type { KubeObject } from '../../kube/object.ts';
import { actions } from '../annotations.ts';
import type { Finding } from '../approval.ts';
import type { Hooks } from '../hooks.ts';
import { Live } from '../live.ts';
import { planRelease } from '../plan/claim.ts';
import { planSuccessors } from '../plan/objects.ts';
import { departures, deploymentsProgress, memberProgress, planRetirement } from '../plan/progress.ts';
import { planPruning } from '../plan/prune.ts';
import { type Prepared, prepare, startingRecord } from '../prepare.ts';
import { Rejection } from '../render/rejection.ts';
import type { Sources } from '../render/sources.ts';
import type { Facts } from '../status/compose.ts';
import type { EngineStatus } from '../status/format.ts';
import { Executor } from './executor.ts';
import { tendMembers } from './members.ts';
import type { Pass } from './pass.ts';
import { runTask } from './task.ts';

type AnyHooks = Hooks<unknown, unknown> | undefined;

/** A pass that waits this long for its servers gives up its place, so that they delay no other resource. */
const SLOW_SERVER_MS = 50;

/** What a pass leaves for the status and the queue. */
export interface Reconciled extends Facts {
  renewAt?: number;
}

function snapshot({ runtime, store, key }: Pass, unlabelled: KubeObject[] = []): Live {
  return new Live(store.resource, [...unlabelled, ...runtime.watches.objectsOf(key)]);
}

function bareFacts(pass: Pass): Reconciled {
  const { handled } = (pass.resource.status ?? {}) as EngineStatus;
  return {
    findings: pass.findings,
    notices: [],
    live: snapshot(pass),
    members: [],
    settings: undefined,
    views: new Map(),
    handled,
  };
}

function asRefusals(findings: Finding[]): Finding[] {
  return findings.map((finding) => ({ ...finding, refusal: true }));
}

/** Resolves to undefined, with the cause among the findings, if the resource cannot be rendered. */
async function tryPrepare(pass: Pass, hooks: AnyHooks, sources: Sources): Promise<Prepared | undefined> {
  const {
    resource,
    key,
    memory,
    runtime: { operator, client, options, watches },
  } = pass;
  // A new resource's objects are created blind, which fails if a name is taken, and costs no read.
  const lookUp = resource.status !== undefined || memory.failures > 0;
  try {
    return await prepare(operator, hooks, resource, {
      client,
      sources,
      lookUp,
      environment: options,
      labelled: () => watches.objectsOf(key),
    });
  } catch (error) {
    if (error instanceof Rejection)
      pass.findings.push({ state: 'stalled', reason: error.reason, message: error.message, refusal: true });
    else pass.falter('ReadFailed', `could not read what it refers to: ${messageOf(error)}`);
    return undefined;
  }
}

function dropFinalizers(pass: Pass): Promise<void> {
  return pass.store.dropFinalizers(pass.runtime.operator.predecessor?.finalizers ?? []);
}

/** Garbage collection removes the objects. Resolves to undefined once the old operator holds nothing back. */
async function letGo(pass: Pass): Promise<Reconciled | undefined> {
  const live = snapshot(pass);
  if (!(await new Executor(pass, live).run(planRelease(pass.resource, live.all(kinds.Claim)))))
    return bareFacts(pass);
  await dropFinalizers(pass);
  return undefined;
}

/** What runs stays as it is, but a replacement that has begun is finished, and a lost leader is replaced. */
async function holdSteady(pass: Pass, hooks: AnyHooks): Promise<Reconciled> {
  const facts = bareFacts(pass);
  const { live } = facts;
  if (pass.findings.some((finding) => finding.state === 'stalled' && finding.reason === 'NewerRecord'))
    return facts;
  pass.store.record = startingRecord(pass.resource, hooks, live);
  const executor = new Executor(pass, live);
  await executor.run(planSuccessors(pass.store.record, live).sequences);
  const settings = pass.runtime.operator.members?.fallbackSettings;
  const job = {
    hooks: settings === undefined ? undefined : hooks,
    live,
    executor,
    settings,
    targets: undefined,
    steerOnly: true,
  };
  const { members, views } = await tendMembers(pass, job);
  // Adopted members are enrolled by the first pass that can render, which may find more of them.
  if (!pass.resource.status?.record) pass.store.record = undefined;
  return { ...facts, members, views };
}

/** Resolves to how many stages ran without a failure. */
async function applyObjects(pass: Pass, { plan, live }: Prepared): Promise<number> {
  pass.store.record = plan.record;
  if (plan.recordFirst) await pass.store.save();
  const executor = new Executor(pass, live);
  let stagesDone = 0;
  for (const stage of plan.stages) {
    if (!(await executor.run(stage))) break;
    stagesDone++;
  }
  if (plan.record.replacing && plan.stages[0].length > 0) pass.again = true;
  return stagesDone;
}

async function converge(
  pass: Pass,
  hooks: AnyHooks,
  prepared: Prepared,
  releaseTurn: () => void,
): Promise<Reconciled> {
  const {
    desired,
    plan,
    plan: { targets },
  } = prepared;
  const stagesDone = await applyObjects(pass, prepared);
  const applied = stagesDone === plan.stages.length;
  if (applied) await dropFinalizers(pass);

  const live = snapshot(pass, prepared.unlabelled);
  const executor = new Executor(pass, live);
  const patience = setTimeout(releaseTurn, SLOW_SERVER_MS);
  const steerOnly = !targets || stagesDone === 0;
  const { members, views, switched } = await tendMembers(pass, {
    hooks,
    live,
    executor,
    settings: desired.settings,
    targets,
    steerOnly,
  });
  if (applied) await runTask(pass, desired.settings);
  clearTimeout(patience);

  // The status shows the first wait, and a member that is down is what the others wait for.
  const downFirst = members
    .filter(({ seat }) => !seat.leaving)
    .sort((a, b) => Number(a.healthy) - Number(b.healthy));
  const unready = [
    ...(desired.waitingFor
      ? [{ state: 'waiting', message: `waiting for ${desired.waitingFor}` } as const]
      : []),
    ...deploymentsProgress(targets ?? [], live),
    ...downFirst.flatMap((member) => memberProgress(member) ?? []),
    ...departures(prepared.live, live),
  ];
  const leaving = members.flatMap((member) => (member.seat.leaving && memberProgress(member)) || []);
  if (targets && applied && plan.findings.every(({ state }) => state === 'waiting')) {
    const settled = members.every(({ seat }) => !seat.leaving && !seat.outdated);
    const retirement =
      unready.length === 0 ? planRetirement(targets, live, members, hooks !== undefined) : [];
    await executor.run([...retirement, ...planPruning(desired.objects, live, settled)]);
  }

  const { annotations = {} } = pass.resource.metadata;
  const before = bareFacts(pass).handled;
  return {
    findings: [
      ...asRefusals(desired.findings),
      ...pass.findings,
      ...asRefusals(plan.findings),
      ...unready,
      ...leaving,
    ],
    notices: [...plan.notices, ...desired.notices],
    remark: desired.remark,
    settings: desired.settings,
    renewAt: desired.renewAt,
    handled: {
      restart: annotations[actions.restart],
      switchover: switched ? annotations[actions.switchover] : before?.switchover,
    },
    live,
    members,
    views,
  };
}

/** One pass, up to its status. Resolves to undefined for a resource that needs none. */
export async function reconcile(
  pass: Pass,
  sources: Sources,
  releaseTurn: () => void,
): Promise<Reconciled | undefined> {
  const { resource, runtime } = pass;
  const hooks = await runtime.hooks();
  const predecessor = resource.status?.record ? undefined : await runtime.runningPredecessor();
  if (predecessor) {
    const message = `the operator that Keelson replaces still runs, as pod ${predecessor}; scale it to zero`;
    pass.fail({ state: 'stalled', reason: 'PredecessorRunning', message });
    // It would write the status back, so the user is told once, in an event.
    if (!pass.memory.logged?.has(message)) pass.announce('Warning', 'PredecessorRunning', message);
    return undefined;
  }
  if (resource.metadata.deletionTimestamp) return letGo(pass);

  const prepared = await tryPrepare(pass, hooks, sources);
  if (resource.metadata.annotations?.[actions.pause] === 'true' || prepared?.desired.paused) {
    return { ...bareFacts(pass), notices: prepared?.desired.notices ?? [], paused: true };
  }
  return prepared ? converge(pass, hooks, prepared, releaseTurn) : holdSteady(pass, hooks);
}
