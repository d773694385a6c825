import { once } from 'node:events';
import { connect, type Socket, type TcpNetConnectOpts } from 'node:net';

export type Value = string | number | null | Error | Value[];

/** The first value at or after `start` and where it ends, or nothing until all of it has arrived. */
function parse(buffer: Buffer, start: number): [Value, number] | undefined {
  const lineEnd = buffer.indexOf('\n', start);
  if (lineEnd < 0) return undefined;
  const line = buffer.toString('utf8', start, lineEnd).trimEnd();
  const [type = '', rest, size] = [line[0], line.slice(1), Number(line.slice(1))];
  let end = lineEnd + 1;
  if ('$=*~>%'.includes(type) && size < 0) return [null, end];
  if (type === '$' || type === '=') {
    return end + size + 2 > buffer.length
      ? undefined
      : [buffer.toString('utf8', end, end + size), end + size + 2];
  }
  if (type && '*~>%'.includes(type)) {
    const items: Value[] = [];
    while (items.length < (type === '%' ? 2 * size : size)) {
      const item = parse(buffer, end);
      if (!item) return undefined;
      items.push(item[0]);
      end = item[1];
    }
    return [items, end];
  }
  if (type === '-') return [new Error(rest), end];
  if (type === ':') return [size, end];
  // Anything else is an inline command, as the image's health check sends.
  return [type && '+_#,('.includes(type) ? rest : line.split(' '), end];
}

/** Calls `listener` with each value that arrives, and its bytes. Returns what stops that. */
export function onValues(socket: Socket, listener: (value: Value, bytes: Buffer) => void): () => void {
  let buffer: Buffer = Buffer.alloc(0);
  const onData = (chunk: Buffer): void => {
    buffer = Buffer.concat([buffer, chunk]);
    for (let parsed = parse(buffer, 0); parsed; parsed = parse(buffer, 0)) {
      const bytes = buffer.subarray(0, parsed[1]);
      buffer = buffer.subarray(parsed[1]);
      listener(parsed[0], bytes);
    }
  };
  socket.on('data', onData);
  return () => socket.pause().off('data', onData);
}

export function encode(value: Value): string {
  if (value === null) return '$-1\r\n';
  if (value instanceof Error)
    return `-${/^[A-Z]{3,} /.test(value.message) ? '' : 'ERR '}${value.message}\r\n`;
  if (typeof value === 'number') return `:${value}\r\n`;
  if (typeof value === 'string') return `$${Buffer.byteLength(value)}\r\n${value}\r\n`;
  return `*${value.length}\r\n${value.map(encode).join('')}`;
}

/** Closes each socket when the other closes. */
export function tie(a: Socket, b: Socket): void {
  for (const [from, to] of [
    [a, b],
    [b, a],
  ] as const) {
    from.on('close', () => to.destroy());
    if (from.destroyed) to.destroy();
  }
}

/** A connection for the adapter's own commands, whose socket can then be put to another use. */
export class Caller {
  readonly socket: Socket;
  readonly #waiting: ((value: Value) => void)[] = [];
  readonly #stopReading: () => void;

  private constructor(socket: Socket) {
    this.socket = socket;
    this.#stopReading = onValues(socket, (value) => this.#waiting.shift()?.(value));
    socket.on('close', () => {
      for (const settle of this.#waiting.splice(0)) settle(new Error('Connection closed'));
    });
  }

  /** `timeout` is the longest silence before the connection is given up. */
  static async open(options: TcpNetConnectOpts): Promise<Caller> {
    const socket = connect({ noDelay: true, ...options }).on('error', () => {});
    socket.on('timeout', () => socket.destroy(new Error('Operation timed out')));
    await once(socket, 'connect');
    return new Caller(socket);
  }

  call(...command: string[]): Promise<Value> {
    return new Promise((resolve, reject) => {
      if (this.socket.destroyed) return reject(new Error('Connection closed'));
      this.#waiting.push((value) => (value instanceof Error ? reject(value) : resolve(value)));
      this.socket.write(encode(command));
    });
  }

  release(): Socket {
    this.#stopReading();
    return this.socket.setTimeout(0);
  }
}
