import { createServer } from 'node:net';
import { createInterface } from 'node:readline';
import type { PodProgram } from '../../../src/sandbox/program.ts';

/** As much of the NATS protocol as a request of one line needs. `answer` gives undefined for no responder. */
export function broker(answer: (subject: string, payload: string) => string | undefined): PodProgram {
  return async ({ listen, setReady, untilStopping }) => {
    const server = createServer((socket) => {
      let inbox = '';
      let request: string[] | undefined;
      socket.write(
        `INFO ${JSON.stringify({ version: '2.9.10', proto: 1, headers: true, max_payload: 1024 })}\r\n`,
      );
      const lines = createInterface({ input: socket, crlfDelay: Number.POSITIVE_INFINITY });
      lines.on('error', () => {});
      lines.on('line', (line) => {
        if (request) {
          const [subject = '', replyTo] = request;
          const reply = answer(subject, line);
          request = undefined;
          if (reply) socket.write(`MSG ${replyTo} ${inbox} ${reply.length}\r\n${reply}\r\n`);
          else socket.write(`HMSG ${replyTo} ${inbox} 16 16\r\nNATS/1.0 503\r\n\r\n\r\n`);
          return;
        }
        const [verb, ...words] = line.split(' ');
        if (verb === 'PING') socket.write('PONG\r\n');
        if (verb === 'SUB') inbox = words.at(-1)!;
        if (verb === 'PUB') request = words;
      });
    });
    await listen(server, 4222);
    setReady(true);
    await untilStopping();
    return 0;
  };
}
