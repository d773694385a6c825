import type { Lab, Reference } from '../lab.ts';
import { type Entry, type Outcome, verdictOn } from '../result.ts';
import type { Story } from '../spec/stories.ts';
import type { Trial } from '../trial.ts';
import { deletions, deviations, type Group, isChange, isWrite, perStory, type Test } from './check.ts';

export function crashes(lab: Lab): Group[] {
  return perStory(lab, (story, reference) => {
    const kills = reference.timeline.filter(isCrashPoint).map(
      (_, index): Test => ({
        id: `${story.name}/write-${index + 1}`,
        run: (trial) => kill(lab, trial, story, reference, index + 1),
      }),
    );
    const delays = reference.heard.map(
      (plural): Test => ({
        id: `${story.name}/stale-${plural}`,
        run: (trial) => delay(lab, trial, story, reference, plural),
      }),
    );
    return kills.length > 0 ? [...kills, ...delays] : 'The operator changes nothing for this';
  });
}

/** Dying after a write that changed nothing, or after an event, is the same as dying after the write before. */
function isCrashPoint(entry: Entry): boolean {
  return isChange(entry) && !entry.object.startsWith('events/');
}

async function kill(
  lab: Lab,
  trial: Trial,
  story: Story,
  reference: Reference,
  count: number,
): Promise<Outcome> {
  await lab.begin(trial, story);
  const since = trial.mark();
  let writes = 0;
  trial.faults.afterWrite = async (exchange) => {
    if (!isCrashPoint(exchange) || ++writes !== count) return;
    trial.note(`Killed the operator before it had the answer to write ${count}`);
    await trial.process.kill();
  };
  await lab.perform(trial, story);
  const isDead = (): boolean => writes >= count;
  await trial.settle({
    atOnce: isDead,
    until: () => lab.meets(trial, reference),
    quietMs: reference.pauseMs,
  });
  if (!isDead()) return { outcome: 'skipped', note: `The operator needed only ${writes} writes this time` };
  await trial.restart();
  return compare(lab, trial, reference, since, 'after a crash');
}

async function delay(
  lab: Lab,
  trial: Trial,
  story: Story,
  reference: Reference,
  plural: string,
): Promise<Outcome> {
  await lab.begin(trial, story);
  const since = trial.mark();
  const ms = lab.patienceMs / 8;
  trial.note(`The proxy delays each watch event for ${plural} by ${ms / 1000} s`);
  trial.faults.delay = { plural, ms };
  await lab.perform(trial, story);
  return compare(lab, trial, reference, since, 'with a stale cache');
}

async function compare(
  lab: Lab,
  trial: Trial,
  reference: Reference,
  since: () => Entry[],
  when: string,
): Promise<Outcome> {
  await trial.settle({ until: () => lab.meets(trial, reference) });
  const unmet = reference.expectation.unmetBy(trial.state());
  // A surplus pod may come and go. Anything else that is deleted and made again looks the same, and is not.
  const lasting = since().filter((entry) => !isWrite(entry) || !entry.object.startsWith('pods/'));
  return verdictOn([
    ...deviations(unmet, since(), `Ends in another state ${when}.`),
    ...deletions(lasting, reference.timeline, `Is deleted ${when}, and not otherwise.`),
  ]);
}
