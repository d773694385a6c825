import { type Difference, differences, type State } from './state.ts';

/** What two undisturbed runs agree on. Whatever differs between them is chance, and no later run is held to it. */
export class Expectation {
  readonly state: State;
  readonly #chance = new Map<string, Difference>();
  /** The kinds whose objects have other names in each run. */
  readonly #randomlyNamed = new Set<string>();

  constructor(first: State, second: State) {
    this.state = first;
    for (const difference of differences(first, second)) {
      const { object, path, before } = difference;
      this.#chance.set(`${object} ${path}`, difference);
      if (path === 'exists' && before.length === 0) this.#randomlyNamed.add(pluralOf(object));
    }
  }

  unmetBy(state: State): Difference[] {
    return differences(this.state, state).filter(({ object, path, before, after }) => {
      const chance = this.#chance.get(`${object} ${path}`);
      // Where only the values are chance, their number still has to match.
      if (chance) return chance.before.length === chance.after.length && before.length !== after.length;
      return this.state.has(`${object} exists`) || !this.#randomlyNamed.has(pluralOf(object));
    });
  }
}

function pluralOf(object: string): string {
  return object.slice(0, object.indexOf('/'));
}
