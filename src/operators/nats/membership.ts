import { isIPv6 } from 'node:net';
import { connect } from '@nats-io/transport-node';
import { messageOf } from '../../index.ts';
import type { Broker } from './brokers.ts';
import { nodeId } from './flags.ts';

const TIMEOUT_MS = 2000;

export type Reply =
  | { result: 'done' }
  /** The leader did not make the change; it may later. */
  | { result: 'failed'; cause: string }
  /** The operator has no way to NATS. */
  | { result: 'unreachable'; cause: string };

export function membershipSubject(clusterId: string, change: 'add' | 'remove'): string {
  return `_STAN.raft.${clusterId}.node.${change}`;
}

/** Asks the leader to add or remove a voter. Asking twice does no harm. */
export async function changeMembership(brokers: Broker[], subject: string, member: string): Promise<Reply> {
  if (brokers.length === 0) {
    return {
      result: 'unreachable',
      cause: 'spec.natsSvc is not a Service of this namespace with running pods',
    };
  }
  const nats = await connect({
    servers: brokers.slice(0, 3).map(({ ip, port }) => `${isIPv6(ip) ? `[${ip}]` : ip}:${port}`),
    name: 'keelson',
    timeout: TIMEOUT_MS,
    reconnect: false,
    // A server could otherwise send the client on to any address.
    ignoreClusterUpdates: true,
  }).catch(messageOf);
  if (typeof nats === 'string') return { result: 'unreachable', cause: nats };
  try {
    const reply = (await nats.request(subject, nodeId(member), { timeout: TIMEOUT_MS })).string();
    return reply === '+OK' ? { result: 'done' } : { result: 'failed', cause: reply.slice(0, 200) };
  } catch (error) {
    return { result: 'failed', cause: messageOf(error) };
  } finally {
    await nats.close();
  }
}
