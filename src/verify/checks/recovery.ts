import type { Lab } from '../lab.ts';
import { type Outcome, verdictOn } from '../result.ts';
import { isBad, type Story } from '../spec/stories.ts';
import type { Difference } from '../state.ts';
import type { Trial } from '../trial.ts';
import { deviations, type Group, noStory, single } from './check.ts';

/** What tells that a service works. Revisions, counters and history rightly differ after a detour. */
const WORKING =
  /^(exists|ready|status\.(phase|state|status|ready|conditions\[.*\]\.status))$|^spec\..*\.(image|memory)$/;

export function recovery(lab: Lab): Group[] {
  const stories = lab.stories.filter(isBad);
  if (stories.length === 0) return [noStory('bad-spec')];
  return stories.flatMap((story) => [
    single(`${story.name}/while-running`, (trial) => recover(lab, trial, story)),
    single(`${story.name}/from-the-start`, (trial) =>
      recover(lab, trial, { name: story.name, to: story.to }),
    ),
  ]);
}

async function recover(lab: Lab, trial: Trial, story: Story): Promise<Outcome> {
  const rejection = await trial.rejectionOf(story.to);
  if (rejection)
    return { outcome: 'skipped', note: `The API server does not accept the bad spec: ${rejection}` };
  const { expectation, pauseMs } = await lab.reference({ to: lab.subject.spec });
  const unmet = (): Difference[] =>
    expectation.unmetBy(trial.state()).filter(({ path, before }) => before.length > 0 && WORKING.test(path));

  await lab.begin(trial, story);
  const since = trial.mark();
  await lab.perform(trial, story);
  const hurt = await trial.settle({ until: () => unmet().length > 0, quietMs: pauseMs });
  if (!hurt) return { outcome: 'skipped', note: 'The bad spec had no effect to recover from' };

  await trial.apply(lab.subject.spec);
  // Failures have built up a back-off by now, in the operator and in Kubernetes' own controllers.
  await trial.settle({ until: () => unmet().length === 0, giveUpMs: 3 * lab.patienceMs });
  return verdictOn(deviations(unmet(), since(), 'Does not recover when a bad spec is corrected.'));
}
