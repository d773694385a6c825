import type { Member } from '../hooks.ts';

interface Closable {
  close(): unknown;
}

function keyFor({ pod, ip }: Member): string {
  return `${pod?.metadata.uid}/${ip}`;
}

/** One connection for each pod of a resource, kept from pass to pass. */
export class Connections {
  readonly #open = new Map<string, Promise<Closable>>();
  readonly #onLost: () => void;

  constructor(onLost: () => void) {
    this.#onLost = onLost;
  }

  get<T extends Closable>(member: Member, open: (lost: () => void) => Promise<T>): Promise<T> {
    const key = keyFor(member);
    const held = this.#open.get(key);
    if (held) return held as Promise<T>;

    let openedAt = Number.POSITIVE_INFINITY;
    const lost = (): void => {
      if (this.#open.get(key) !== opening) return;
      this.#close(key);
      // A server that drops each connection at once must not keep the engine spinning.
      if (Date.now() - openedAt > 250) this.#onLost();
    };
    const opening: Promise<T> = Promise.resolve(lost).then(open);
    this.#open.set(key, opening);
    opening.then(() => {
      openedAt = Date.now();
    }, lost);
    return opening;
  }

  /** Closes all but the connections of these members. */
  retain(members: Member[]): void {
    const kept = new Set(members.map(keyFor));
    for (const key of this.#open.keys()) if (!kept.has(key)) this.#close(key);
  }

  #close(key: string): void {
    // A connection that is broken already may refuse to close.
    this.#open
      .get(key)
      ?.then((connection) => connection.close())
      .catch(() => {});
    this.#open.delete(key);
  }
}
