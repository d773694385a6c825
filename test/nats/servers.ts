import type { PodPrograms } from '../../src/sandbox/program.ts';

/** A client of one cluster id. */
export interface Client {
  /** Resolves when the server has acknowledged the message. */
  publish(channel: string, text: string): Promise<void>;
  /** All that a channel holds, up to and including `last`. */
  read(channel: string, last: string): Promise<string[]>;
  close(): void;
}

/** What runs in one test's pods: the images `nats-core`, `postgres` and `nats-streaming`. */
export interface Servers {
  programs: PodPrograms;
  client(natsIp: string, clusterId: string): Client;
}
