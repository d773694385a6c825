import type { Marks, Member } from '../../index.ts';
import { MASTER_IP_LABEL, REPLICATION_GATE, ROLE_LABEL } from './names.ts';

const MASTER_IP = 'operator.dragonflydb.io/masterIP';
const REIGN = 'keelson.dev/dragonfly-reign';
const NOMINATION = 'keelson.dev/dragonfly-nomination';

/** One server process's time as master. Every pod that takes part in it carries it. */
export interface Reign {
  /** Rises with each election, so that the data of two masters can be put in order. */
  term: number;
  id: string;
}

/** Written before a promotion. A replica does not tell its own id, so its start names the process. */
export interface Nomination {
  term: number;
  startedAt: number;
}

/** What the operator has written on a pod. It outlasts a restart of the server, so it proves nothing alone. */
export interface Marked {
  label?: string;
  reign?: Reign;
  nomination?: Nomination;
}

export function marksOf({ pod }: Member): Marked {
  const { labels = {}, annotations = {} } = pod?.metadata ?? {};
  const reign = /^(\d+)\/(\w+)$/.exec(annotations[REIGN] ?? '');
  const nomination = /^(\d+)\/(\d+)$/.exec(annotations[NOMINATION] ?? '');
  return {
    label: labels[ROLE_LABEL],
    reign: reign ? { term: Number(reign[1]), id: String(reign[2]) } : undefined,
    nomination: nomination ? { term: Number(nomination[1]), startedAt: Number(nomination[2]) } : undefined,
  };
}

/** Takes a pod out of the Service. */
export const fenced: Marks = { labels: { [ROLE_LABEL]: null, [MASTER_IP_LABEL]: null } };

export function nominated({ term, startedAt }: Nomination): Marks {
  return { annotations: { [NOMINATION]: `${term}/${startedAt}` } };
}

export function gate({ pod }: Member, open: boolean): Marks {
  const gated = pod?.spec.readinessGates?.some(({ conditionType }) => conditionType === REPLICATION_GATE);
  return gated ? { conditions: { [REPLICATION_GATE]: open } } : {};
}

/** A member of a reign. It has no role until it has the master's data. */
export function serving(
  member: Member,
  role: 'master' | 'replica' | null,
  reign: Reign,
  masterIp: string,
): Marks {
  // A label's value cannot hold an IPv6 address.
  const follows = role === 'replica' && !masterIp.includes(':') ? masterIp : null;
  return {
    labels: { [ROLE_LABEL]: role, [MASTER_IP_LABEL]: follows },
    annotations: {
      [MASTER_IP]: masterIp,
      [REIGN]: `${reign.term}/${reign.id}`,
      // A nomination stands until its term is reached, since the takeover may still be under way.
      ...((marksOf(member).nomination?.term ?? 0) <= reign.term && { [NOMINATION]: null }),
    },
    ...gate(member, role !== null),
  };
}
