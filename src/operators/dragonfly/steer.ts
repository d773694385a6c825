import { done, type Group, messageOf, type Outcome, progressed, waiting } from '../../index.ts';
import { attach, setSaving } from './attach.ts';
import { type Answering, answers, isUnheard, type Verdict } from './election.ts';
import { gate, serving } from './marks.ts';
import { ADMIN_PORT } from './names.ts';
import type { Server, View } from './observe.ts';
import { failOver, fence, handOver, heirsOf, resumeHandOver } from './promote.ts';
import type { Settings } from './render.ts';

/** How long a master that answers may be unready, and so out of the Service, before it hands over. */
const UNREADY_MS = 15_000;
/** How long to wait for members that may hold newer data before asking the user. */
const PATIENCE_MS = 60_000;

/** Attaches each replica by itself, so that one failure holds up no other. */
async function tendReplicas(
  group: Group<Settings>,
  { servers }: View,
  master: Answering<Server>,
  term: number,
): Promise<Outcome> {
  const replicas = servers
    .filter(answers)
    .filter(({ name, member }) => name !== master.name && !member.terminating);
  const redirected: string[] = [];
  const failures: string[] = [];
  await Promise.all(
    replicas.map(async (server) => {
      const steps = await Promise.allSettled([
        attach(group, server, master, term).then((moved) => moved && redirected.push(server.name)),
        setSaving(group, server, 'replica'),
      ]);
      const failure = steps.find((step) => step.status === 'rejected');
      // Waiting for a pod that is about to go would keep it from going.
      if (failure && !server.member.outdated && !server.departing) {
        failures.push(`${server.name} cannot follow ${master.name}: ${messageOf(failure.reason)}`);
      }
    }),
  );
  if (redirected.length) return progressed(`Attached ${redirected.sort().join(', ')} to ${master.name}`);
  return failures.length ? waiting(failures.sort().join('; ')) : done;
}

async function keep(
  group: Group<Settings>,
  view: View,
  master: Answering<Server>,
  term: number,
): Promise<Outcome> {
  const [heir] = heirsOf(view);
  const outOfService =
    master.member.terminating || (!master.ready && master.downForMs > UNREADY_MS && heir?.ready);
  if (heir && outOfService && master.label === 'master') return handOver(group, view, heir);

  await fence(group, view.servers, master);
  const resumed = master.label !== 'master' && (await resumeHandOver(group, view, master, term));
  if (resumed) return resumed;
  await group.mark(master.member, serving(master.member, 'master', { term, id: master.info.id }, master.ip));
  if (master.label !== 'master') return progressed(`Put ${master.name} in the Service`);
  // A full sync empties the replica first, and a master that is stopping may not finish it.
  if (master.member.terminating) return waiting(`${master.name} is stopping`);
  const outcome = await tendReplicas(group, view, master, term);
  await setSaving(group, master, 'master');
  return outcome;
}

async function hold(
  group: Group<Settings>,
  view: View,
  { best, absent, term }: Verdict<Server> & { action: 'hold' },
): Promise<Outcome> {
  // A StatefulSet that starts its pods in order would otherwise never start the absent ones.
  for (const { member } of view.servers.filter(answers)) await group.mark(member, gate(member, true));
  const names = absent.map(({ name }) => name).join(', ');
  if (best.downForMs < PATIENCE_MS || absent.some(({ info }) => info?.role === 'master')) {
    return waiting(
      `No master is chosen until ${names} can be compared with ${best.name}, which may hold older data`,
    );
  }
  const approval = group.approval(
    `promote/${best.name}/${best.info.id.slice(0, 5)}`,
    `${best.name} becomes the master, and its data replaces what ${names} may hold, which could be newer`,
  );
  return approval.state === 'done' ? failOver(group, view, best, term) : approval;
}

export async function steer(group: Group<Settings>, view: View): Promise<Outcome> {
  const { verdict, servers } = view;
  if (verdict.action === 'keep') return keep(group, view, verdict.master, verdict.term);
  if (verdict.action === 'promote') return failOver(group, view, verdict.master, verdict.term);

  // A server that answers under the master's label and was not kept has restarted.
  await fence(group, servers.filter(answers));
  if (verdict.action === 'hold') return hold(group, view, verdict);
  const silent = verdict.action === 'spare' ? verdict.silent : servers.find(isUnheard);
  if (silent)
    return waiting(
      `${silent.name} does not answer the operator on port ${ADMIN_PORT}, but may still be serving clients`,
    );
  const loading = servers.find(({ info }) => info?.loading);
  return loading ? waiting(`${loading.name} is loading data`) : done;
}
