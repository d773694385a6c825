import {
  done,
  type Group,
  type Health,
  type Hooks,
  type Member,
  type Outcome,
  waiting,
} from '../../../index.ts';
import type { Settings } from '../settings.ts';
import { patiently } from './api.ts';
import { DRAINED, drain } from './drain.ts';
import { request, strikeOff } from './membership.ts';
import { health, observe } from './observe.ts';
import { hasOffloaded } from './stakes.ts';
import { tune } from './tuning.ts';
import { entryOf, type View } from './view.ts';

/** We took it out of the cluster, and it is no longer to go. */
function isReprieved(member: Member): boolean {
  const { pod, leaving, stopping, terminating } = member;
  return !!pod?.metadata.annotations?.[DRAINED] && !leaving && !stopping && !terminating;
}

function healthOf(member: Member, view: View, group: Group<Settings>): Health {
  // Once it is off the list, no request reaches it: it joins only when it starts.
  const deleted = view.cluster && !entryOf(member, view, group.settings);
  return { ...health(member, view, group), needsRestart: deleted && isReprieved(member) };
}

async function steer(group: Group<Settings>, view: View): Promise<Outcome> {
  if (!view.cluster) return done;
  for (const member of group.members.filter((each) => isReprieved(each) && each.running && !each.outdated)) {
    const entry = entryOf(member, view, group.settings);
    if (entry?.status === 'CONNECTED') await group.mark(member, { annotations: { [DRAINED]: null } });
    // An offload cannot be called off, so one that is under way is left to end.
    const ended = entry?.status === 'OFFLOADING' && (await hasOffloaded(member, group));
    if (entry && (ended || entry.status === 'DISCONNECTED' || entry.status === 'OFFLOADED')) {
      return request(view.cluster.api, entry, 'CONNECTING');
    }
  }
  // Tuning can wait, and must never hold up a removal or the restart that would mend a node.
  const atRest = group.members.every(
    (each) => !each.leaving && !each.outdated && health(each, view, group).healthy,
  );
  return atRest ? tune(view.cluster.api, group.settings) : done;
}

export const hooks: Hooks<Settings, View> = {
  observe,
  health: healthOf,
  steer: (group, view) => patiently(steer(group, view)),
  async join(member, group, view) {
    const { healthy, reason } = health(member, view, group);
    return healthy ? done : waiting(`waiting for ${member.name} to join: ${reason}`);
  },
  drain: (member, group, view) => patiently(drain(member, group, view)),
  // A node whose container restarted just before its pod went is back on the list.
  forget: (member, group, view) => patiently(strikeOff(entryOf(member, view, group.settings), view)),
};
