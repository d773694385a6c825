import { done, type Hooks, type Outcome } from '../hooks.ts';
import type { Live } from '../live.ts';
import { census } from '../plan/census.ts';
import { describe } from '../plan/describe.ts';
import { type GroupState, memberOnTrial, planGroup, type Standing } from '../plan/group.ts';
import type { Target } from '../plan/workload.ts';
import { enrols } from '../prepare.ts';
import type { Executor, HookCaller } from './executor.ts';
import { keepProbing, observeGroups, type Sighting } from './observe.ts';
import type { Pass } from './pass.ts';
import { leadersToMove, pendingSwitchover } from './switchover.ts';

type AnyHooks = Hooks<unknown, unknown>;

export interface MembersJob {
  hooks: AnyHooks | undefined;
  live: Live;
  executor: Executor;
  settings: unknown;
  targets: Target[] | undefined;
  /** Roles are kept right, and no member comes or goes. */
  steerOnly: boolean;
}

export interface MembersResult {
  members: Standing[];
  views: Map<string, unknown>;
  /** No switchover is left to do. */
  switched: boolean;
}

function hookCaller(pass: Pass, hooks: AnyHooks | undefined, { group, seen }: Sighting): HookCaller {
  return (step) =>
    pass.call(describe(step), async (signal): Promise<Outcome> => {
      const context = { ...group, signal };
      if (step.hook !== 'handOver') return hooks?.[step.hook]?.(step.member, context, seen?.view) ?? done;
      const outcome = await hooks?.handOver?.(step.member, step.successors, context, seen?.view);
      // The roles in the view are no longer true, so nothing else may be decided from it.
      return !outcome || outcome.state === 'done'
        ? { state: 'progressed', message: `${step.member.name} handed over` }
        : outcome;
    });
}

async function tend(
  pass: Pass,
  job: MembersJob,
  sighting: Sighting,
  orders: Pick<GroupState, 'switchover' | 'trial'>,
): Promise<void> {
  const { hooks, executor, steerOnly } = job;
  const { group, members, seen } = sighting;
  const { brokenAfterMs } = pass.runtime.timing;
  const state = { members, hooks, observed: seen !== undefined, ...orders, brokenAfterMs, now: Date.now() };
  const { repairs, disruption, stopping } = steerOnly ? { repairs: [] } : planGroup(state);
  if (stopping) stopping.seat.stopping = stopping.why;

  const { steer } = hooks ?? {};
  const steady =
    !steer ||
    !seen ||
    (await pass.call(`steer ${group.name || 'the servers'}`, (signal) =>
      steer({ ...group, signal }, seen.view),
    ));
  await executor.run(
    steady && disruption ? [...repairs, disruption] : repairs,
    hookCaller(pass, hooks, sighting),
  );
  if (stopping) stopping.seat.stopping = undefined;
}

/** Observes a resource's members, keeps their roles right, and takes each group one step further. */
export async function tendMembers(pass: Pass, job: MembersJob): Promise<MembersResult> {
  const { hooks, live, targets, settings } = job;
  const {
    resource,
    store,
    runtime: { operator },
  } = pass;
  const seats = census({
    operator,
    resource,
    live,
    targets,
    roster: store.record?.roster,
    enrols: enrols(hooks),
  });
  const active = seats.filter(({ stopped }) => !stopped);
  const sightings = await observeGroups(pass, hooks, active, {
    settings,
    requestedLeader: pendingSwitchover(pass)?.to,
  });
  const observed = sightings.flatMap(({ members }) => members);

  const maySwitch = !job.steerOnly && sightings.every(({ seen }) => seen);
  const moves = maySwitch && hooks?.handOver ? await leadersToMove(pass, observed) : undefined;
  const trial = memberOnTrial(observed);
  await Promise.all(
    sightings.map((sighting) =>
      tend(pass, job, sighting, { trial, switchover: moves?.get(sighting.group.name) }),
    ),
  );
  if (hooks) keepProbing(pass, hooks, sightings);
  return {
    members: [
      ...observed,
      ...seats.filter(({ stopped }) => stopped).map((seat) => ({ seat, healthy: false })),
    ],
    views: new Map(sightings.flatMap(({ group, seen }) => (seen && hooks ? [[group.name, seen.view]] : []))),
    switched: maySwitch && !moves,
  };
}
