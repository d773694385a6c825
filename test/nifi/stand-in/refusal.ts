/** An error that NiFi maps to a status and a text body. */
export class Refusal extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export function refuse(status: number, message: string): never {
  throw new Refusal(status, message);
}

export function checkRevision(held: { version: number }, given: unknown) {
  if (Number(given) !== held.version) refuse(400, `[${given}] is not the most up-to-date revision.`);
  held.version++;
}
