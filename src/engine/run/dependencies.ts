/** Which resources read which inputs, both as keys. */
export class Dependencies {
  readonly #readers = new Map<string, Set<string>>();
  readonly #inputs = new Map<string, Set<string>>();
  readonly #onUnread: (input: string) => void;

  constructor(onUnread: (input: string) => void) {
    this.#onUnread = onUnread;
  }

  readersOf(input: string): ReadonlySet<string> {
    return this.#readers.get(input) ?? new Set();
  }

  /** Call it before the read, so that a change just after it is not missed. */
  add(reader: string, input: string): void {
    this.#readers.set(input, (this.#readers.get(input) ?? new Set()).add(reader));
    this.#inputs.set(reader, (this.#inputs.get(reader) ?? new Set()).add(input));
  }

  /** Forgets every input of a reader but these. */
  retain(reader: string, inputs: ReadonlySet<string>): void {
    const held = this.#inputs.get(reader) ?? new Set();
    for (const input of held) {
      if (inputs.has(input)) continue;
      held.delete(input);
      this.#readers.get(input)?.delete(reader);
      if (this.#readers.get(input)?.size) continue;
      this.#readers.delete(input);
      this.#onUnread(input);
    }
    if (held.size === 0) this.#inputs.delete(reader);
  }
}
