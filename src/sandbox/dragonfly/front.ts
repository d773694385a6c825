import type { Socket } from 'node:net';
import { encode, onValues, tie, type Value } from './resp.ts';
import type { Valkey } from './valkey.ts';

/** The adapter's own answer to a command: a value, `OK`, or a value after which the bytes pass unread. */
export type Answer = { value: Value; thenRaw?: boolean } | 'OK';

/** Returns nothing for a command that Valkey answers. */
export type Intercept = (command: string[]) => (() => Promise<Answer>) | undefined;

/** One client's connection. What is not intercepted goes to Valkey on a connection of its own. */
export class Front {
  readonly socket: Socket;
  readonly address: string;
  /** Commands that Valkey has yet to answer. */
  pending = 0;
  #caughtUp?: () => void;

  constructor(socket: Socket) {
    this.socket = socket.on('error', () => {});
    this.address = `${socket.remoteAddress}:${socket.remotePort}`;
  }

  serve(valkey: Valkey, trusted: boolean, intercept: Intercept): void {
    const { socket } = this;
    let stopReplies = (): void => {};
    let queue = valkey.connect(trusted).then((caller) => {
      const upstream = caller.release();
      tie(socket, upstream);
      stopReplies = onValues(upstream, (_, bytes) => {
        socket.write(bytes);
        this.pending = Math.max(this.pending - 1, 0);
        if (!this.pending) this.#caughtUp?.();
      });
      return upstream.resume();
    });
    const then = (step: (upstream: Socket) => unknown): void => {
      queue = queue.then(async (upstream) => {
        await step(upstream);
        return upstream;
      });
      queue.catch(() => socket.destroy());
    };
    const stopCommands = onValues(socket, (command, bytes) =>
      then(async (upstream) => {
        const handle = intercept([command].flat().map(String));
        if (!handle) {
          this.pending++;
          return upstream.write(bytes);
        }
        await this.#inTurn();
        const answer = await handle().catch((error: Error): Answer => ({ value: error }));
        socket.write(answer === 'OK' ? '+OK\r\n' : encode(answer.value));
        if (answer === 'OK' || !answer.thenRaw) return;
        stopCommands();
        stopReplies();
        socket.pipe(upstream).pipe(socket);
      }),
    );
    // A client may stop sending and still wait for its answers, as the image's health check does.
    socket.allowHalfOpen = true;
    socket.on('end', () => then(() => this.#inTurn().then(() => socket.end())));
    then(() => {});
  }

  async #inTurn(): Promise<void> {
    if (this.pending) await new Promise<void>((resolve) => (this.#caughtUp = resolve));
  }
}
