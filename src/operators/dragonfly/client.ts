import { RedisClient } from '@redis/client';
import { ADMIN_PORT } from './names.ts';

export interface Client {
  readonly isOpen: boolean;
  sendCommand(command: string[]): Promise<unknown>;
  destroy(): void;
}

/** With no handshake, a server that is frozen or loading still lets the connection open. */
const NO_HANDSHAKE = { RESP: 2, disableClientInfo: true } as const;

/** The library's own `createClient` builds a class with every command for each address, at 250 KB a pod. */
const createClient = RedisClient.factory(NO_HANDSHAKE);

export async function connect(host: string, connectTimeout: number, lost: () => void): Promise<Client> {
  const client = createClient({
    ...NO_HANDSHAKE,
    socket: { host, port: ADMIN_PORT, connectTimeout, reconnectStrategy: false },
  });
  client.on('error', () => {});
  await client.connect();
  return client.on('error', lost);
}
