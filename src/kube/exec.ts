import { WebSocket } from 'undici';
import { pathOf } from './client.ts';
import type { Connection } from './connection.ts';
import { kinds } from './kinds.ts';
import { dial, Transport } from './transport.ts';

export interface PodCommand {
  namespace: string;
  pod: string;
  container: string;
  command: string[];
  timeoutMs: number;
  signal?: AbortSignal;
}

export interface CommandResult {
  /** Absent if the command ran out of time. */
  exitCode?: number;
  /** The end of standard output and standard error. */
  output: string;
}

interface ExitStatus {
  status: string;
  message?: string;
  details?: { causes?: { reason?: string; message?: string }[] };
}

export const MAX_OUTPUT_BYTES = 16 * 1024;
/** Each message starts with its channel's number. This one carries a Status once the command has ended. */
const STATUS_CHANNEL = 3;

function execPath({ namespace, pod, container, command }: PodCommand): string {
  const query = new URLSearchParams({ container, stdout: 'true', stderr: 'true' });
  for (const word of command) query.append('command', word);
  return `${pathOf(kinds.Pod, { namespace, name: pod }, 'exec')}?${query}`;
}

function exitCodeOf({ status, message, details }: ExitStatus): number {
  if (status === 'Success') return 0;
  const cause = details?.causes?.find(({ reason }) => reason === 'ExitCode');
  if (!cause) throw new Error(message);
  return Number(cause.message);
}

/** A WebSocket hides why its handshake failed. The same request without the upgrade runs nothing, and tells. */
async function throwRefusal(connection: Connection, path: string): Promise<void> {
  const transport = new Transport(connection);
  try {
    await transport.send({ method: 'GET', path });
  } finally {
    await transport.close();
  }
}

/**
 * Runs a command in a container, and never tries twice. At the time limit it hangs up, which is all that
 * Kubernetes offers: a command that ignores its closed output runs on.
 */
export async function execInPod(connection: Connection, request: PodCommand): Promise<CommandResult> {
  const credentials = await connection.credentials();
  request.signal?.throwIfAborted();
  const dispatcher = dial(connection, credentials);
  const path = execPath(request);
  const hangUp = new AbortController();
  const deadline = setTimeout(() => hangUp.abort(), request.timeoutMs);
  let output = Buffer.alloc(0);
  let status = '';
  let opened = false;
  const socket = new WebSocket(connection.server.replace(/\/$/, '') + path, {
    protocols: ['v4.channel.k8s.io'],
    headers: Object.entries(credentials.headers).flatMap(([name, values]) =>
      [values].flat().map((value): [string, string] => [name, value]),
    ),
    dispatcher,
  });
  socket.binaryType = 'arraybuffer';
  socket.onopen = (): void => {
    opened = true;
  };
  socket.onmessage = ({ data }): void => {
    const message = Buffer.from(data);
    if (message[0] === STATUS_CHANNEL) status += message.subarray(1);
    else output = Buffer.concat([output, message.subarray(1)]).subarray(-MAX_OUTPUT_BYTES);
  };
  const signal = AbortSignal.any([hangUp.signal, ...(request.signal ? [request.signal] : [])]);
  await new Promise((ended) => {
    socket.onclose = ended;
    signal.onabort = ended;
  });
  clearTimeout(deadline);
  socket.close();
  await dispatcher.destroy();

  if (status) return { exitCode: exitCodeOf(JSON.parse(status)), output: output.toString() };
  request.signal?.throwIfAborted();
  if (opened && signal.aborted) return { output: output.toString() };
  if (!opened) await throwRefusal(connection, path);
  throw new Error(`the connection to Pod/${request.pod} broke before the command's end was reported`);
}
