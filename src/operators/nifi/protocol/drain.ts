import { done, type Group, type Member, type Outcome, waiting } from '../../../index.ts';
import type { Settings } from '../settings.ts';
import { connectedBesides, request, strikeOff } from './membership.ts';
import { isClustered } from './observe.ts';
import { hasOffloaded, holdsFlowFiles, queueSurvivesRestart, riskOfSilent } from './stakes.ts';
import { entryOf, type View } from './view.ts';

/** On the pod of a node that we took out, so that one which an administrator took out is left alone. */
export const DRAINED = 'keelson.dev/nifi-drained';

/** What stands in the way of an offload. */
type Stuck = { state: 'stuck'; why: string };

const stuck = (why: string): Stuck => ({ state: 'stuck', why });

/** One step towards a node that holds nothing. It is done when the node can go. */
async function empty(member: Member, group: Group<Settings>, view: View): Promise<Outcome | Stuck> {
  const entry = entryOf(member, view, group.settings);
  const report = view.reports.get(member.name);
  if (entry?.status === 'OFFLOADED') return done;
  if (!report || report.state === 'silent') {
    // A node that cannot even open its port may need this very restart to be mended.
    const risk = (member.leaving || member.ready) && riskOfSilent(member, entry, group.resource);
    return risk ? stuck(`${risk}, and cannot offload since ${report?.problem ?? 'it is not running'}`) : done;
  }
  const emptied = entry?.status === 'DISCONNECTED' && member.pod?.metadata.annotations?.[DRAINED] === 'ended';
  if ((emptied || entry?.status === 'OFFLOADING') && (await hasOffloaded(member, group))) return done;
  if (entry?.status === 'OFFLOADING') {
    if (member.downForMs < group.settings.offloadPatienceMs)
      return waiting(`waiting for ${member.name} to offload`);
    return stuck(
      'is still offloading; see that the other nodes have room and can be reached on their load-balance port',
    );
  }
  if (!view.cluster || !entry || connectedBesides(entry, view).length === 0) {
    if (!(await holdsFlowFiles(member, group))) return done;
    return stuck(
      `holds FlowFiles, and ${entry ? 'no other node is connected' : 'is in no cluster'} to take them`,
    );
  }
  await group.mark(member, { annotations: { [DRAINED]: 'begun' } });
  if (entry.status !== 'DISCONNECTED') return request(view.cluster.api, entry, 'DISCONNECTING');
  // The coordinator records the disconnection at once, and tells the node afterwards.
  if (report.state === 'connected') return waiting(`waiting for ${member.name} to disconnect`);
  return request(view.cluster.api, entry, 'OFFLOADING');
}

/** Has a node hand its FlowFiles to the others before it goes for good, or before a restart that would lose them. */
export async function drain(member: Member, group: Group<Settings>, view: View): Promise<Outcome> {
  const removing = member.stopping === 'remove';
  if (!removing && queueSurvivesRestart(member, group.settings)) return done;
  const hasPeer = group.members.some((other) => other.joined && isClustered(other, group.settings));
  if (removing && hasPeer && !view.cluster)
    return waiting(`waiting for a connected node, to remove ${member.name}`);

  const step = `abandon ${member.name}`;
  const outcome = group.approval(step, '').state === 'done' ? done : await empty(member, group, view);
  if (outcome.state === 'stuck') {
    const loss = removing
      ? 'Removing it leaves them behind, on its claims if those are kept'
      : 'Restarting it loses them, since its FlowFile and content repositories are not both on claims that it keeps';
    return group.approval(step, `${member.name} ${outcome.why}. ${loss}`);
  }
  if (outcome.state !== 'done' || !removing) return outcome;
  if (member.pod) await group.mark(member, { annotations: { [DRAINED]: 'ended' } });
  return strikeOff(entryOf(member, view, group.settings), view);
}
