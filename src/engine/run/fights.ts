/** How often a field is mended at once before the engine starts to back off. */
const FREE_ROUNDS = 3;
const FIRST_PAUSE_MS = 5000;
const LONGEST_PAUSE_MS = 300_000;
/** A fight is over when the object has been left alone for this long. */
const PEACE_MS = 60_000;

interface Fight {
  intent: string;
  rounds: number;
  lastAt: number;
  rival?: string;
}

function pauseOf({ rounds }: Fight): number {
  return rounds <= FREE_ROUNDS
    ? 0
    : Math.min(FIRST_PAUSE_MS * 2 ** (rounds - FREE_ROUNDS - 1), LONGEST_PAUSE_MS);
}

/** Counts how often the same intent had to be written to each object of one resource. */
export class Fights {
  readonly #fights = new Map<string, Fight>();

  mayWrite(object: string, intent: string, now: number): boolean {
    const fight = this.#fights.get(object);
    return fight?.intent !== intent || now >= fight.lastAt + pauseOf(fight);
  }

  wrote(object: string, intent: string, rival: string | undefined, now: number): void {
    const fight = this.#fights.get(object);
    const goesOn = fight?.intent === intent && now < fight.lastAt + pauseOf(fight) + PEACE_MS;
    this.#fights.set(object, { intent, rounds: goesOn ? fight.rounds + 1 : 1, lastAt: now, rival });
  }

  /** The objects that are fought over, each with when to look at it again. */
  contested(now: number): { object: string; rival?: string; dueAt: number }[] {
    return [...this.#fights].flatMap(([object, fight]) => {
      const resumesAt = fight.lastAt + pauseOf(fight);
      if (now >= resumesAt + PEACE_MS) this.#fights.delete(object);
      if (now >= resumesAt + PEACE_MS || fight.rounds <= FREE_ROUNDS) return [];
      return [{ object, rival: fight.rival, dueAt: now < resumesAt ? resumesAt : resumesAt + PEACE_MS }];
    });
  }
}
