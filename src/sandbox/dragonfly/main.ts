// The stand-in as a container's own program. It takes Dragonfly's flags, and needs valkey-server on the path.
import { spawn } from 'node:child_process';
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { hostname } from 'node:os';
import type { Host } from './host.ts';
import { StandIn } from './server.ts';

const terminated = once(process, 'SIGTERM');
const host: Host = {
  ip: (await lookup(hostname())).address,
  args: process.argv.slice(2),
  env: process.env as Record<string, string>,
  killed: new AbortController().signal,
  hostPath: (path) => path,
  // On every address of the pod, since probes dial localhost.
  async listen(server, port) {
    // A peer that resets its connection must not end the process.
    server.on('connection', (socket) => socket.on('error', () => {}));
    await once(server.listen(port, '0.0.0.0'), 'listening');
  },
  spawn(command, args) {
    const child = spawn(command, args, { stdio: 'inherit' });
    return { child, exited: once(child, 'exit').then(([code]) => code ?? 1) };
  },
  setReady() {},
  untilStopping: async () => void (await terminated),
};
process.exit(await new StandIn(host, 'valkey-server').run());
