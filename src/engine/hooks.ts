import type { Claim, Pod } from '../kube/kinds.ts';
import type { Json, Labels } from '../kube/object.ts';
import type { Resource } from './operator.ts';

/** What a hook reports. A hook never sleeps: it reports `waiting`, and is called again. */
export type Outcome =
  | { state: 'done' }
  /** It changed something, so the engine observes again at once. `message` becomes an event. */
  | { state: 'progressed'; message: string }
  /** Not an error. The engine asks again, ever less often, and reports `Stalled` if it lasts. */
  | { state: 'waiting'; message: string }
  /** It needs the user. `reason` is one CamelCase word, and `message` gives the cause and the remedy. */
  | { state: 'stalled'; reason: string; message: string };

export const done: Outcome = { state: 'done' };
export const progressed = (message: string): Outcome => ({ state: 'progressed', message });
export const waiting = (message: string): Outcome => ({ state: 'waiting', message });
export const stalled = (reason: string, message: string): Outcome => ({ state: 'stalled', reason, message });

/** One server: a pod with its own claims. It is a member even while it has no pod. */
export interface Member {
  name: string;
  /** Its pod's labels, or its template's while it has no pod. */
  labels: Labels;
  /** Never change it: equal parts of pods are held once. */
  pod: Pod | undefined;
  ip: string | undefined;
  claims: Claim[];
  /** Some container runs. */
  running: boolean;
  /** The containers pass their readiness probes. */
  ready: boolean;
  /** The pod is being deleted or evicted. */
  terminating: boolean;
  /** The pod has yet to be replaced by one from the current template. */
  outdated: boolean;
  /** The spec no longer has it. */
  leaving: boolean;
  /** `join` has finished for it, on the storage that it has now. */
  joined: boolean;
  /** Set on the member that the engine is about to take down. Absent in `observe` and `health`. */
  stopping?: 'restart' | 'remove';
  /** For how long this process has seen it unhealthy; 0 while it is healthy. */
  downForMs: number;
}

export interface Health {
  /** It serves and has caught up, so that the group can spare another member. */
  healthy: boolean;
  /** Shown in the status. */
  role?: string;
  /** It must hand over before it stops, and is restarted last. */
  leads?: boolean;
  /** Only a restart can mend it, so it counts as outdated. */
  needsRestart?: boolean;
  /** Why it is not healthy. It goes in the status, so leave out what changes by the second. */
  reason?: string;
}

export interface MemberSummary {
  name: string;
  group: string;
  role?: string;
  healthy: boolean;
  member: Member;
}

export interface Marks {
  /** Null removes the key. */
  labels?: Record<string, string | null>;
  annotations?: Record<string, string | null>;
  /** Pod conditions, for readiness gates. */
  conditions?: Record<string, boolean>;
}

export interface Context<Settings> {
  resource: Resource;
  settings: Settings;
  /** Aborts when the call has taken too long, or the operator stops or loses its lease. */
  signal: AbortSignal;
  /** `done` once the user has approved this one step; until then a stall that asks for it. */
  approval(step: string, risk: string): Outcome;
}

/** Members of which one may be down at a time: a replica set, a shard. */
export interface Group<Settings> extends Context<Settings> {
  name: string;
  members: Member[];
  /** Every member of the resource, in any group. */
  everyone: Member[];
  /** The member that the user asked to lead, until it has. */
  requestedLeader?: string;
  /** Sets labels, annotations or conditions on a member's pod. It writes only what differs. */
  mark(member: Member, marks: Marks): Promise<void>;
  /** Keeps one connection for each pod. Call `lost` when it breaks: the engine then looks at once. */
  connection<T extends { close(): unknown }>(
    member: Member,
    open: (lost: () => void) => Promise<T>,
  ): Promise<T>;
}

/**
 * The protocol spoken to the servers. Any hook may be called again at any time, also by a new process after
 * a crash, so each starts from what the servers say. A hook that throws is retried with back-off.
 */
export interface Hooks<Settings, View> {
  /**
   * Asks the servers, and changes nothing. A member that does not answer is part of the view. Throw only
   * when nothing can be told: the engine then takes down no running member.
   */
  observe(group: Group<Settings>): Promise<View>;
  /** Pure. The engine adds that the pod must be ready, joined and not terminating. */
  health(member: Member, view: View, group: Group<Settings>): Health;
  /**
   * Keeps roles and traffic right on every pass: elects, attaches, and undoes the drain of a member that is
   * no longer `stopping`. No running member is taken down until it is done.
   */
  steer?(group: Group<Settings>, view: View): Promise<Outcome>;
  /** Makes a running member whose storage is new a full one. */
  join?(member: Member, group: Group<Settings>, view: View): Promise<Outcome>;
  /** Moves the lead to one of `successors`, which are healthy, and best first. Not called without any. */
  handOver?(leader: Member, successors: Member[], group: Group<Settings>, view: View): Promise<Outcome>;
  /**
   * Readies a member to stop; `member.stopping` says whether for good. It is skipped for the restart of a
   * member that does not run, and never for a removal, even if the pod is gone.
   */
  drain?(member: Member, group: Group<Settings>, view: View): Promise<Outcome>;
  /** Clears a removed member from the others' books, once its pod is gone. */
  forget?(member: Member, group: Group<Settings>, view: View): Promise<Outcome>;
}

export interface Members<Settings, View> {
  /** Called when the first resource needs it, so that a server's client library loads only then. */
  hooks(): Promise<Hooks<Settings, View>>;
  /** The pod labels whose values make up a group's name. Without them, all members are one group. */
  groupBy?: string[];
  /** How often to observe a resource at rest; 10 s by default. */
  pollMs?: number;
  /** A member on an empty volume gets its data back from its group, so claims can be rebuilt. */
  replicated?: boolean;
  /** With these, `steer` goes on while the spec is invalid, so that a typo cannot prevent a failover. */
  fallbackSettings?: Settings;
}

export interface TaskContext<Settings> extends Context<Settings> {
  /** Writes status fields now. It throws if the resource has changed, so a step after it runs at most once. */
  report(fields: Record<string, Json | undefined>): Promise<void>;
  /** Runs a command in a pod of the resource's namespace, if the task declares `exec`. It may outlast
   * the hook's call: keep the promise and report `waiting`. A pass follows when it settles. */
  exec(request: ExecRequest): Promise<ExecResult>;
}

export interface ExecRequest {
  pod: string;
  container: string;
  command: string[];
  timeoutMs: number;
}

export interface ExecResult {
  /** Absent if the command ran out of time. */
  exitCode?: number;
  /** The end of standard output and standard error. */
  output: string;
}

export interface Task<Settings> {
  /** Called on every pass, after the objects are applied. */
  run(context: TaskContext<Settings>): Promise<Outcome>;
  /** How often to run at rest; never by default. */
  pollMs?: number;
  /** Asks for the right to run commands in pods. */
  exec?: boolean;
}
