import type { Cluster } from './cluster.ts';
import { Expectation } from './expectation.ts';
import { OperatorExited } from './process.ts';
import type { Entry } from './result.ts';
import { type Changes, type Story, storiesOf } from './spec/stories.ts';
import { differences, formatDifference, type State } from './state.ts';
import type { Subject } from './subject.ts';
import { Trial, type TrialOptions } from './trial.ts';

type Change = Omit<Story, 'name'>;

/** How a story goes when nothing disturbs it. */
export interface Reference {
  expectation: Expectation;
  timeline: Entry[];
  /** The kinds of which the operator got watch events. */
  heard: string[];
  /** A silence of this length means that the operator has finished, judging by the pauses that it made. */
  pauseMs: number;
}

interface Run extends Omit<Reference, 'expectation'> {
  state: State;
}

export class FalseStart extends Error {}

const ATTEMPTS = 3;

/** What the checks share: the stories, and how each of them goes undisturbed. */
export class Lab {
  readonly cluster: Cluster;
  readonly subject: Subject;
  readonly patienceMs: number;
  readonly changes: Changes;
  readonly stories: Story[];
  readonly #options: TrialOptions;
  readonly #references = new Map<string, Promise<Reference>>();

  constructor(options: TrialOptions, changes: Changes = {}) {
    ({ cluster: this.cluster, subject: this.subject, patienceMs: this.patienceMs } = options);
    this.changes = changes;
    this.stories = storiesOf(this.subject.schema, this.subject.spec, changes);
    this.#options = options;
  }

  /** Starts over if the trial goes astray before it is disturbed, as it may with an operator that has a race. */
  async trial<T>(use: (trial: Trial) => Promise<T>): Promise<T> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await Trial.run(this.#options, use);
      } catch (error) {
        if (!(error instanceof FalseStart) || attempt === ATTEMPTS) throw error;
      }
    }
  }

  /** Runs the operator, so ask before starting it in a trial: it may not be able to run twice at once. */
  reference({ from, to }: Change): Promise<Reference> {
    const key = JSON.stringify([from, to]);
    const reference = this.#references.get(key) ?? this.#learn({ from, to });
    this.#references.set(key, reference);
    return reference;
  }

  meets(trial: Trial, { expectation }: Reference): boolean {
    return expectation.unmetBy(trial.state()).length === 0;
  }

  /** Creates the resource, and waits until the operator has done what it usually does. */
  async arrive(trial: Trial, spec: unknown): Promise<void> {
    const reference = await this.reference({ to: spec });
    await this.perform(trial, { to: spec });
    if (await trial.settle({ until: () => this.meets(trial, reference) })) return;
    const unmet = reference.expectation.unmetBy(trial.state()).slice(0, 3);
    const examples = unmet.map((difference) => `${difference.object} ${formatDifference(difference)}`);
    throw new FalseStart(
      `Before any disturbance, the resource ended unlike its first two runs: ${examples.join('; ')}`,
    );
  }

  /** Brings a trial to where a story starts. */
  async begin(trial: Trial, { from }: Change): Promise<void> {
    if (from !== undefined) await this.arrive(trial, from);
  }

  async perform(trial: Trial, { from, to }: Change): Promise<void> {
    await trial.apply(to);
    if (from === undefined) await trial.start();
  }

  async #learn(change: Change): Promise<Reference> {
    try {
      const first = await this.#observe(change);
      const second = await this.#observe(change, first);
      return {
        expectation: new Expectation(first.state, second.state),
        timeline: first.timeline,
        heard: first.heard,
        pauseMs: Math.max(first.pauseMs, second.pauseMs),
      };
    } catch (error) {
      if (!(error instanceof OperatorExited)) throw error;
      throw new Error(
        `${error.message} Nothing had disturbed it. Its output ends:\n${error.output.join('\n')}`,
      );
    }
  }

  /** The first run waits out the whole patience. The second may stop once it has the shape of the first. */
  #observe(change: Change, first?: Run): Promise<Run> {
    return this.trial(async (trial) => {
      await this.begin(trial, change);
      const since = trial.mark();
      trial.traffic.heard.clear();
      await this.perform(trial, change);
      await trial.settle({
        until: () => first !== undefined && haveOneShape(first.state, trial.state()),
        quietMs: first?.pauseMs,
      });
      const pauseMs = Math.min(
        Math.max(1.5 * trial.activity.longestPauseMs, this.patienceMs / 6),
        this.patienceMs,
      );
      return { state: trial.state(), timeline: since(), heard: [...trial.traffic.heard].sort(), pauseMs };
    });
  }
}

/** Whether two states differ only in values that could be generated, such as passwords and digests. */
function haveOneShape(first: State, second: State): boolean {
  return differences(first, second).every(
    ({ before, after }) => before.length === after.length && after.every((value) => /\d/.test(value)),
  );
}
