import { callPod, messageOf, type Outcome, type Pod, type PodRequest, waiting } from '../../../index.ts';
import { idOf, nodeName } from '../names.ts';
import { type Access, wiringOfPod } from '../wiring.ts';

/** A node did not do what it was asked. */
export class NifiError extends Error {
  /** Absent if it gave no answer. */
  readonly status: number | undefined;
  /** It is starting, or in no cluster, which says nothing of the other nodes. */
  readonly absent: boolean;
  /** That, or an election is under way, or someone else was quicker: all of which pass. */
  readonly passing: boolean;

  constructor(message: string, status?: number, body = '') {
    super(message);
    this.status = status;
    // NiFi has no codes of its own for these: a stale revision is a 400, and a vote on the flow a 503.
    this.absent =
      status === undefined || status === 404 || /voting|initializing|is not connected/i.test(body);
    this.passing = this.absent || status === 409 || /up-to-date revision|Cluster Coordinator/i.test(body);
  }
}

export interface Revised<Component> {
  id: string;
  revision: { version: number };
  component: Component;
}

/** Calls /nifi-api on one node. Throws a `NifiError` unless it succeeds. */
export type Api = <T>(method: NonNullable<PodRequest['method']>, path: string, body?: object) => Promise<T>;

const TIMEOUT_MS = 8000;
const MAX_QUOTED = 200;

export function apiOf(pod: Pod, access: Access, signal: AbortSignal): Api {
  const { port, tls, domain } = wiringOfPod(pod, access.adopted);
  const name = nodeName(access.cluster, idOf(pod.metadata.labels));
  return async (method, path, body) => {
    if (tls && !access.credentials) throw new NifiError(`there is no certificate with which to call ${name}`);
    const { status, text } = await callPod({
      ip: pod.status?.podIP ?? '',
      port,
      hostname: `${name}.${domain}`,
      tls: tls ? access.credentials : undefined,
      method,
      path: `/nifi-api${path}`,
      body,
      signal,
      timeoutMs: TIMEOUT_MS,
    }).catch((error: unknown) => {
      signal.throwIfAborted();
      throw new NifiError(`${name} does not answer (${messageOf(error)})`);
    });
    if (status < 300) return JSON.parse(text);
    const quoted = text.slice(0, MAX_QUOTED).replace(/\s+/g, ' ').trim();
    throw new NifiError(`${name} answers ${method} ${path} with ${status}: ${quoted}`, status, text);
  };
}

/** The result of a call, or why a node refused it. */
export async function attempt<T>(call: Promise<T>): Promise<T | NifiError> {
  try {
    return await call;
  } catch (error) {
    if (error instanceof NifiError) return error;
    throw error;
  }
}

/** Turns a refusal that will pass into a wait. */
export async function patiently(work: Promise<Outcome>): Promise<Outcome> {
  const result = await attempt(work);
  if (!(result instanceof NifiError)) return result;
  if (result.passing) return waiting(result.message);
  throw result;
}

export async function isConnected(api: Api): Promise<boolean> {
  type Answer = { clusterSummary: { connectedToCluster: boolean } };
  return (await api<Answer>('GET', '/flow/cluster/summary')).clusterSummary.connectedToCluster;
}

export async function rootGroupOf(api: Api): Promise<string> {
  type Answer = { processGroupStatus: { id: string } };
  return (await api<Answer>('GET', '/flow/process-groups/root/status')).processGroupStatus.id;
}
