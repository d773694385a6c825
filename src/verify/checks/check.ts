import type { Lab, Reference } from '../lab.ts';
import type { Entry, Exchange, Finding, Outcome } from '../result.ts';
import { isBad, type Story } from '../spec/stories.ts';
import { type Difference, formatValues, pooled } from '../state.ts';
import type { Trial } from '../trial.ts';

export interface Test {
  /** Below the check's name. */
  id: string;
  run(trial: Trial): Promise<Outcome>;
}

/** Tests that belong together, and may need undisturbed runs before they can be listed. */
export interface Group {
  /** The ids of its tests begin with this. */
  id: string;
  /** Its tests, or the reason why there are none. */
  tests(): Promise<Test[] | string>;
}

export type Check = (lab: Lab) => Group[];

export function single(id: string, run: Test['run']): Group {
  return { id, tests: async () => [{ id, run }] };
}

/** A group for each story that can end well, with tests made from how it goes undisturbed. */
export function perStory(lab: Lab, tests: (story: Story, reference: Reference) => Test[] | string): Group[] {
  return lab.stories
    .filter((story) => !isBad(story))
    .map((story) => ({ id: story.name, tests: async () => tests(story, await lab.reference(story)) }));
}

export function noStory(id: string): Group {
  return { id, tests: async () => `No field suggests how to do this. Supply it with --change ${id}.yaml` };
}

export function isWrite(entry: Entry): entry is Exchange {
  return entry.type === 'request' && entry.verb !== 'read';
}

export function isChange(entry: Entry): entry is Exchange {
  return isWrite(entry) && entry.effect === 'changed';
}

/** What the test did, what was refused, and the requests for one object. */
export function evidenceOn(object: string, timeline: Entry[]): Entry[] {
  return timeline.filter(
    (entry) =>
      entry.type === 'action' || entry.effect === 'refused' || pooled(entry.object) === pooled(object),
  );
}

/** One finding for each object that did not end as it does in an undisturbed run. */
export function deviations(unmet: Difference[], timeline: Entry[], message: string): Finding[] {
  return [...Map.groupBy(unmet, ({ object }) => object)].map(([object, all]) => {
    const existence = all.filter(({ path }) => path === 'exists');
    const details = existence.length
      ? existence.map(({ before, after }) => `${after.length} exist, expected ${before.length}`)
      : all.map(
          ({ path, before, after }) => `${path} is ${formatValues(after)}, expected ${formatValues(before)}`,
        );
    return { subject: object, message, details, evidence: evidenceOn(object, timeline) };
  });
}

/** One finding for each object that the operator deleted here and does not delete in `usual`. */
export function deletions(timeline: Entry[], usual: Entry[], message: string): Finding[] {
  const deleted = (entries: Entry[]): Set<string> =>
    new Set(
      entries.filter(isChange).flatMap(({ verb, object }) => (verb === 'delete' ? [pooled(object)] : [])),
    );
  const expected = deleted(usual);
  return [...deleted(timeline)]
    .filter((object) => !expected.has(object))
    .map((object) => ({ subject: object, message, details: [], evidence: evidenceOn(object, timeline) }));
}
