import { messageOf } from '../kube/errors.ts';
import { type KubeObject, nameOf } from '../kube/object.ts';
import type { Group, Test } from './checks/check.ts';
import { checks } from './checks/index.ts';
import { Cluster, type ClusterOptions } from './cluster.ts';
import { FalseStart, Lab } from './lab.ts';
import { OperatorExited } from './process.ts';
import { CHECKS, type CheckName, type Entry, type Outcome, type Report, type TestResult } from './result.ts';
import { isUnder, isWanted, type Selection, sample } from './selection.ts';
import type { Changes } from './spec/stories.ts';
import { isCrd, subjectOf } from './subject.ts';
import { shortened, withoutRepeats } from './timeline.ts';
import { Restless, type Trial } from './trial.ts';

export interface VerifyOptions extends Partial<Selection>, Omit<ClusterOptions, 'crds'> {
  crds: KubeObject[];
  /** The resource to test, and whatever else its namespace needs. */
  objects: KubeObject[];
  /** Runs the operator against the cluster that `KUBECONFIG` names. */
  command: string[];
  changes?: Changes;
  /** How many tests run at once, each with a copy of the operator. */
  jobs?: number;
  /** How long the operator may do nothing before it is taken to have finished. */
  patienceMs?: number;
  /** The shell command that runs one test again. */
  repeat?(id: string): string;
  /** Called after each test, with the number of those known to be left. */
  onResult?(result: TestResult, left: number): void;
}

export const PATIENCE_MS = 8000;
const KEPT_ENTRIES = 300;
const KEPT_EVIDENCE = 30;

/** Tests an operator from the outside. Throws if it cannot begin; findings are in the report. */
export async function verify(options: VerifyOptions): Promise<Report> {
  const began = Date.now();
  const { command, share = 1, seed = 1, patienceMs = PATIENCE_MS } = options;
  const crds = options.crds.filter(isCrd);
  const subject = subjectOf(crds, options.objects);
  const unknown = [options.only, options.skip]
    .flat()
    .find((id) => id && !Object.hasOwn(CHECKS, id.replace(/\/.*/s, '')));
  if (unknown)
    throw new Error(`no test matches ${unknown}; an id begins with ${Object.keys(CHECKS).join(', ')}`);
  const tests = await Cluster.run({ ...options, crds }, async (cluster) => {
    const lab = new Lab({ cluster, subject, command, patienceMs }, options.changes);
    const run = new Run(lab, { ...options, share, seed });
    await rehearse(lab);
    return run.all();
  });

  return { resource: nameOf(subject.resource), command, seed, share, tookMs: Date.now() - began, tests };
}

/** Stops early on what would break every test alike. */
async function rehearse(lab: Lab): Promise<void> {
  const { resource, spec } = lab.subject;
  await lab.trial(async (trial) => {
    for (const { name, to } of lab.stories) {
      const rejection = (to === spec || name in lab.changes) && (await trial.rejectionOf(to));
      const after = to === spec ? '' : ` after the change ${name}`;
      if (rejection)
        throw new Error(`the API server does not accept ${nameOf(resource)}${after}: ${rejection}`);
    }
  });
  const { timeline } = await lab.reference({ to: spec });
  if (timeline.some((entry) => entry.type === 'request' && entry.effect === 'changed')) return;
  throw new Error(
    `the operator did nothing for ${nameOf(resource)}. It must watch all namespaces, or $KEELSON_VERIFY_NAMESPACE`,
  );
}

type Task = () => Promise<void>;

/** Works through the chosen tests, `jobs` at a time. */
class Run {
  readonly #lab: Lab;
  readonly #options: VerifyOptions & Selection;
  readonly #queue: Task[] = [];
  readonly #results: TestResult[] = [];
  readonly #running = new Set<Promise<unknown>>();

  constructor(lab: Lab, options: VerifyOptions & Selection) {
    this.#lab = lab;
    this.#options = options;
    const { share, seed } = options;
    for (const check of Object.keys(checks) as CheckName[]) {
      const groups = checks[check](lab).filter(({ id }) => isWanted(options, `${check}/${id}`, true));
      const chosen = sample(groups, share, seed);
      // Each group costs undisturbed runs, so a share takes few groups, and much of each.
      const shareOfEach = (share * groups.length) / chosen.length;
      this.#queue.push(...chosen.map((group) => () => this.#expand(check, group, shareOfEach)));
    }
  }

  async all(): Promise<TestResult[]> {
    const { jobs = 1 } = this.#options;
    while (this.#queue.length > 0 || this.#running.size > 0) {
      for (const task of this.#queue.splice(0, jobs - this.#running.size)) {
        const running: Promise<unknown> = task().finally(() => this.#running.delete(running));
        this.#running.add(running);
      }
      await Promise.race(this.#running);
    }
    this.#reportUnmatched();
    const order = Object.keys(checks);
    return this.#results.sort(
      (a, b) =>
        order.indexOf(a.check) - order.indexOf(b.check) || a.id.localeCompare(b.id, 'en', { numeric: true }),
    );
  }

  /** A test that was asked for by name must not go missing without a word. */
  #reportUnmatched(): void {
    const { only = [], share } = this.#options;
    for (const wanted of share < 1 ? [] : only) {
      if (this.#results.some(({ id }) => isUnder(id, wanted) || isUnder(wanted, id))) continue;
      const [check, below = '*'] = wanted.split(/\/(.*)/s);
      const note = 'No test has this id. A run of the whole check shows the ids';
      this.#report(check as CheckName, below, { outcome: 'broken', note });
    }
  }

  async #expand(check: CheckName, group: Group, share: number): Promise<void> {
    try {
      const tests = await group.tests();
      if (typeof tests === 'string')
        return this.#report(check, group.id, { outcome: 'skipped', note: tests });
      const wanted = tests.filter(({ id }) => isWanted(this.#options, `${check}/${id}`));
      this.#queue.unshift(
        ...sample(wanted, share, this.#options.seed).map((test) => () => this.#test(check, test)),
      );
    } catch (error) {
      this.#report(check, group.id, { outcome: 'broken', note: messageOf(error) });
    }
  }

  async #test(check: CheckName, { id, run }: Test): Promise<void> {
    const began = Date.now();
    const [outcome, timeline] = await this.#lab
      .trial(
        async (trial): Promise<[Outcome, Entry[]]> => [
          await run(trial).catch((error) => outcomeOf(error, trial)),
          trial.timeline,
        ],
      )
      .catch((error): [Outcome, Entry[]] => [{ outcome: 'broken', note: messageOf(error) }, []]);
    this.#report(check, id, outcome, timeline, Date.now() - began);
  }

  #report(check: CheckName, below: string, outcome: Outcome, timeline: Entry[] = [], tookMs = 0): void {
    const id = `${check}/${below}`;
    const { repeat = () => `--only ${id}`, onResult } = this.#options;
    if (outcome.outcome === 'failed') {
      for (const finding of outcome.findings)
        finding.evidence = shortened(withoutRepeats(finding.evidence), KEPT_EVIDENCE);
    }
    const result = {
      id,
      check,
      ...outcome,
      tookMs,
      repeat: repeat(id),
      timeline: shortened(timeline, KEPT_ENTRIES),
    };
    this.#results.push(result);
    onResult?.(result, this.#queue.length + this.#running.size - 1);
  }
}

/** A crash or endless activity is a finding, whichever check met it. Any other error says nothing of the operator. */
function outcomeOf(error: unknown, { timeline }: Trial): Outcome {
  if (error instanceof FalseStart) throw error;
  const message = messageOf(error);
  if (!(error instanceof OperatorExited || error instanceof Restless))
    return { outcome: 'broken', note: message };
  const details = error instanceof OperatorExited ? error.output : [];
  return { outcome: 'failed', findings: [{ subject: 'operator', message, details, evidence: timeline }] };
}
