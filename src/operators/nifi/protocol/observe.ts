import type { Group, Health, Member } from '../../../index.ts';
import { idOf } from '../names.ts';
import type { Settings } from '../settings.ts';
import { type Api, apiOf, attempt, isConnected, NifiError, rootGroupOf } from './api.ts';
import { type Entry, entryOf, type Report, type View } from './view.ts';

/** Every node forwards the question to the coordinator, so a third error would tell nothing new. */
const MAX_ERRORS = 2;

export function apiOfMember(member: Member, { settings, signal }: Group<Settings>): Api | undefined {
  return member.running && member.ip && member.pod ? apiOf(member.pod, settings.access, signal) : undefined;
}

/** The nodes to ask, with those first that are most likely to stay connected. */
function candidates(group: Group<Settings>): { member: Member; api: Api }[] {
  const doubt = (member: Member): number => Number(member.leaving || member.terminating || !member.ready);
  return group.members
    .toSorted((a, b) => doubt(a) - doubt(b))
    .flatMap((member) => {
      const api = apiOfMember(member, group);
      return api ? [{ member, api }] : [];
    });
}

/** Whether the spec has it, as a part of the cluster. */
export function isClustered(member: Member, settings: Settings): boolean {
  return !!settings.nodes[idOf(member.labels)]?.clustered;
}

function reportOf(error: NifiError): Report {
  return { state: error.status === 404 ? 'apart' : 'silent', problem: error.message };
}

async function selfReport(api: Api): Promise<Report> {
  const connected = await attempt(isConnected(api));
  if (connected instanceof NifiError) return { state: 'silent', problem: connected.message };
  return { state: connected ? 'connected' : 'apart' };
}

/** The coordinator goes on listing a dead node as connected for a while, so each node is asked as well. */
export async function observe(group: Group<Settings>): Promise<View> {
  const reports = new Map<string, Report>();
  const errors: NifiError[] = [];
  const unasked = candidates(group);
  for (let next = unasked.shift(); next && errors.length < MAX_ERRORS; next = unasked.shift()) {
    const { member, api } = next;
    const answer = await attempt(api<{ cluster: { nodes: Entry[] } }>('GET', '/controller/cluster'));
    if (answer instanceof NifiError) {
      reports.set(member.name, reportOf(answer));
      if (!answer.absent) errors.push(answer);
      continue;
    }
    reports.set(member.name, { state: 'connected' });
    await Promise.all(
      unasked.map(async (other) => reports.set(other.member.name, await selfReport(other.api))),
    );
    const known = group.resource.status?.rootProcessGroupId && group.members.some(({ joined }) => joined);
    const root = known ? undefined : await attempt(rootGroupOf(api));
    const rootGroup = typeof root === 'string' ? root : undefined;
    return { cluster: { entries: answer.cluster.nodes, api }, reports, rootGroup };
  }
  if (errors[0]) throw errors[0];
  // No node can leave until another is connected, so back off, unless a restart that may mend them is due.
  const staying = group.members.filter((member) => isClustered(member, group.settings) && member.joined);
  const [problem] = staying.flatMap(({ name }) => reports.get(name)?.problem ?? []);
  const removing = group.members.some(({ leaving }) => leaving);
  if (removing && problem && !staying.some(({ outdated }) => outdated)) throw new Error(problem);
  return { reports };
}

export function health(member: Member, view: View, { settings }: Group<Settings>): Health {
  const report = view.reports.get(member.name);
  if (!report) return { healthy: false, reason: 'NiFi is not running' };
  if (settings.nodes[idOf(member.labels)]?.clustered === false) {
    return { healthy: report.state === 'apart', role: 'standalone', reason: report.problem };
  }
  const entry = entryOf(member, view, settings);
  if (entry?.status !== 'CONNECTED' || report.state !== 'connected') {
    const listed = entry && entry.status !== 'CONNECTED' && `NiFi lists it as ${entry.status}`;
    return { healthy: false, reason: listed || report.problem || 'it has not joined the NiFi cluster' };
  }
  const leads = !!entry.roles?.includes('Cluster Coordinator');
  const role = leads ? 'coordinator' : entry.roles?.includes('Primary Node') ? 'primary' : 'node';
  return { healthy: true, role, leads };
}
