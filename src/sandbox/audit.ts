import { createReadStream } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import type { Access } from './access.ts';

/** A request to change something, as the API server recorded it. */
export interface Write {
  verb: 'create' | 'update' | 'patch' | 'delete' | 'deletecollection';
  /** The plural, such as `services`. */
  resource: string;
  subresource?: string;
  namespace?: string;
  name?: string;
  /** The HTTP status of the answer. */
  code: number;
  dryRun: boolean;
  user: string;
  userAgent: string;
  at: string;
}

function parseWrite(line: string): Write {
  const event = JSON.parse(line);
  const { resource, subresource, namespace, name } = event.objectRef ?? {};
  return {
    verb: event.verb,
    resource,
    subresource,
    namespace,
    name,
    code: event.responseStatus.code,
    dryRun: event.requestURI.includes('dryRun='),
    user: (event.impersonatedUser ?? event.user).username,
    userAgent: event.userAgent ?? '',
    at: event.requestReceivedTimestamp,
  };
}

/** Follows the API server's audit log, which has every write but the control plane's own. */
export class AuditLog {
  readonly #path: string;
  readonly #namespace?: string;
  readonly #writes: Write[] = [];
  #offset = 0;
  #reading: Promise<void> = Promise.resolve();

  constructor(access: Access, namespace?: string) {
    this.#path = join(access.folder, 'audit.log');
    this.#namespace = namespace;
  }

  /** Every write so far, oldest first. */
  async writes(): Promise<Write[]> {
    this.#reading = this.#reading.then(() => this.#readOn());
    await this.#reading;
    return [...this.#writes];
  }

  async #readOn(): Promise<void> {
    const unread = await buffer(createReadStream(this.#path, { start: this.#offset }));
    const whole = unread.subarray(0, unread.lastIndexOf('\n') + 1);
    this.#offset += whole.length;
    const wanted = this.#namespace ? `"namespace":"${this.#namespace}"` : '{';
    for (const line of whole.toString().split('\n')) {
      if (line.includes(wanted)) this.#writes.push(parseWrite(line));
    }
  }
}
