import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type Server } from 'node:net';
import { messageOf } from '../../kube/errors.ts';

const LOCK_PORT = 19_099;
const HOSTS_IN_BLOCK = 250;

/**
 * Hands out loopback addresses that no other sandbox on this machine has. It holds each /24 by listening on
 * the block's first address, a lock that the kernel releases when the process dies.
 */
export class Addresses {
  readonly #blocks: Promise<{ network: string; lock: Server }>[] = [];
  #taken = 0;

  async next(): Promise<string> {
    const index = this.#taken++;
    const block = Math.floor(index / HOSTS_IN_BLOCK);
    this.#blocks[block] ??= reserveBlock();
    return `${(await this.#blocks[block]).network}.${2 + (index % HOSTS_IN_BLOCK)}`;
  }

  async release(): Promise<void> {
    await Promise.allSettled(this.#blocks.map(async (block) => (await block).lock.close()));
  }
}

async function reserveBlock(): Promise<{ network: string; lock: Server }> {
  for (let attempt = 1; ; attempt++) {
    const network = `127.${randomInt(16, 255)}.${randomInt(256)}`;
    const lock = createServer((socket) => socket.destroy()).unref();
    try {
      await once(lock.listen(LOCK_PORT, `${network}.1`), 'listening');
      return { network, lock };
    } catch (cause) {
      if (attempt < 20) continue;
      throw new Error(`Pods need addresses in 127.0.0.0/8, as Linux has them: ${messageOf(cause)}`, {
        cause,
      });
    }
  }
}
