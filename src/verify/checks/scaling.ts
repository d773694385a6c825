import { parseQuantity } from '../../kube/quantity.ts';
import type { Lab } from '../lab.ts';
import { type Finding, type Outcome, verdictOn } from '../result.ts';
import { formatPath, lastKey } from '../spec/path.ts';
import { changedPaths, type Story } from '../spec/stories.ts';
import { differences, type State } from '../state.ts';
import type { Trial } from '../trial.ts';
import { deletions, type Group, isWrite, noStory, single } from './check.ts';

interface Goal {
  unit: string;
  measure(state: State): number;
  direction: 1 | -1;
}

function values(state: State, key: RegExp): string[] {
  return [...state].flatMap(([name, all]) => (key.test(name) ? all : []));
}

function pods(state: State, ready: boolean): number {
  return values(state, /^pods\/\* ready$/).filter((value) => value === String(ready)).length;
}

const GOALS: Record<string, Goal> = {
  'scale-up': { unit: 'ready pods', measure: (state) => pods(state, true), direction: 1 },
  'scale-down': { unit: 'pods', measure: (state) => pods(state, true) + pods(state, false), direction: -1 },
  'add-volume': {
    unit: 'claims in use by pods',
    measure: (state) => values(state, /^pods\/\* .*\.claimName$/).length,
    direction: 1,
  },
  'grow-volume': {
    unit: 'GiB requested by claims',
    measure: (state) =>
      values(state, /^persistentvolumeclaims\/.* spec\.resources\.requests\.storage$/).reduce(
        (sum, size) => sum + parseQuantity(size) / 2 ** 30,
        0,
      ),
    direction: 1,
  },
};

const COMPLAINT = /stalled|error|fail|invalid|refus|reject|cannot|unsupported|not supported|approv/i;

export function scaling(lab: Lab): Group[] {
  return Object.entries(GOALS).map(([name, goal]) => {
    const story = lab.stories.find((each) => each.name === name);
    return story ? single(name, (trial) => pursue(lab, trial, story, goal)) : noStory(name);
  });
}

async function pursue(
  lab: Lab,
  trial: Trial,
  story: Story,
  { unit, measure, direction }: Goal,
): Promise<Outcome> {
  await lab.begin(trial, story);
  const before = trial.state();
  if (pods(before, true) === 0) {
    return {
      outcome: 'broken',
      note: 'No pod became ready before the change. Supply what the pods need, or --pod',
    };
  }
  const since = trial.mark();
  await lab.perform(trial, story);
  const moved = (): boolean => Math.sign(measure(trial.state()) - measure(before)) === direction;
  const done = await trial.settle({
    until: () => moved() && pods(trial.state(), false) <= pods(before, false),
  });

  const after = trial.state();
  const figures = `${unit}: ${[before, after].map((state) => Number(measure(state).toFixed(3))).join(' → ')}`;
  const claims = since().filter(
    (entry) => !isWrite(entry) || entry.object.startsWith('persistentvolumeclaims/'),
  );
  const findings: Finding[] =
    story.name === 'scale-down' ? [] : deletions(claims, [], 'Was deleted, with its data.');
  if (done || findings.length > 0) return verdictOn(findings, figures);

  const paths = changedPaths(story.from, story.to);
  const complaint = differences(before, after)
    .filter(({ object, path }) => object === trial.resource && path.startsWith('status.'))
    .flatMap((each) => each.after.filter((value) => !each.before.includes(value)))
    .filter((text) => COMPLAINT.test(text) || paths.some((path) => text.includes(`.${lastKey(path)}`)))
    .sort((a, b) => b.length - a.length)[0];
  if (complaint)
    return { outcome: 'skipped', note: `The operator declined, and its status says so: ${complaint}` };
  return verdictOn([
    {
      subject: paths.map(formatPath).join(', '),
      message: 'The change did not finish, and the status does not say why.',
      details: [figures, `pods that are not ready: ${pods(before, false)} → ${pods(after, false)}`],
      evidence: since(),
    },
  ]);
}
