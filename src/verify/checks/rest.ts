import type { Lab } from '../lab.ts';
import { type Entry, type Exchange, type Finding, type Outcome, verdictOn } from '../result.ts';
import { isBad } from '../spec/stories.ts';
import { pooled } from '../state.ts';
import type { Trial } from '../trial.ts';
import { type Group, single } from './check.ts';

/** The share of one core above which an operator is not resting. */
const BUSY = 0.1;

export function rest(lab: Lab): Group[] {
  const stories = lab.stories.filter((story) => !isBad(story));
  return [
    ...stories.map((story) =>
      single(`after-${story.name}`, async (trial) => {
        await lab.begin(trial, story);
        await lab.perform(trial, story);
        await trial.settle({ quietMs: lab.patienceMs });
        return watchRest(lab, trial);
      }),
    ),
    single('after-restart', async (trial) => {
      await lab.arrive(trial, lab.subject.spec);
      await trial.settle({ quietMs: lab.patienceMs });
      const since = trial.mark();
      await trial.restart();
      await trial.settle({ quietMs: lab.patienceMs });
      return verdictOn(needlessRequests(since(), 'after a restart, although nothing had changed'));
    }),
  ];
}

async function watchRest({ patienceMs }: Lab, trial: Trial): Promise<Outcome> {
  const { process } = trial;
  const [since, errorsBefore, cpuBefore] = [trial.mark(), process.errors.length, process.cpuMs()];
  trial.note(`Changed nothing for ${patienceMs / 1000} s`);
  await trial.wait(patienceMs);
  const evidence = since();
  const findings = needlessRequests(evidence, 'at rest');
  const errors = process.errors.slice(errorsBefore);
  if (errors.length > 0) {
    const details = [`${errors.length} in ${patienceMs / 1000} s, the last: ${errors.at(-1)?.slice(0, 400)}`];
    findings.push({ subject: 'operator', message: 'Logs errors at rest.', details, evidence });
  }
  if (cpuBefore === undefined)
    return verdictOn(findings, 'No writes or errors. CPU is measured only on Linux');
  const load = ((process.cpuMs() ?? 0) - cpuBefore) / patienceMs;
  const usage = `${(100 * load).toFixed(1)}% of a core`;
  if (load > BUSY)
    findings.push({ subject: 'operator', message: 'Is busy at rest.', details: [usage], evidence });
  return verdictOn(findings, `No writes, no errors, ${usage}`);
}

function needlessRequests(timeline: Entry[], when: string): Finding[] {
  const requests = timeline.filter((entry): entry is Exchange => entry.type === 'request');
  return [...Map.groupBy(requests, ({ object }) => pooled(object))].map(([object, all]) => {
    const counts = [...Map.groupBy(all, ({ effect }) => EFFECTS[effect])].map(
      ([effect, some]) => `${some.length} ${effect}`,
    );
    return {
      subject: object,
      message: all.some(({ verb }) => verb !== 'read') ? `Is written ${when}.` : `Is read in vain ${when}.`,
      details: [`Requests: ${counts.join(', ')}`],
      evidence: timeline.filter((entry) => entry.type === 'action' || all.includes(entry)),
    };
  });
}

const EFFECTS = { changed: 'changed it', none: 'changed nothing', failed: 'failed', refused: 'refused' };
