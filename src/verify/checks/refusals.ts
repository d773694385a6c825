import type { Lab, Reference } from '../lab.ts';
import { type Exchange, type Outcome, verdictOn } from '../result.ts';
import type { Story } from '../spec/stories.ts';
import { formatValues, pooled } from '../state.ts';
import type { Trial } from '../trial.ts';
import { deletions, evidenceOn, type Group, isChange, perStory } from './check.ts';

export function refusals(lab: Lab): Group[] {
  return perStory(lab, (story, reference) => {
    // An operator that may not write its resource or its events has no way left to report anything.
    const writes = reference.timeline
      .filter(isChange)
      .filter(({ object }) => object !== lab.subject.object && !object.startsWith('events/'));
    const distinct = new Map(writes.map((write) => [idOf(write), write]));
    if (distinct.size === 0) return 'The operator changes no other object for this';
    return [...distinct].map(([id, write]) => ({
      id: `${story.name}/${id}`,
      run: (trial) => refuse(lab, trial, story, reference, write),
    }));
  });
}

function idOf({ verb, object, subresource }: Exchange): string {
  return [verb, ...pooled(object).split('/'), subresource].filter((part) => part && part !== '*').join('-');
}

async function refuse(
  lab: Lab,
  trial: Trial,
  story: Story,
  reference: Reference,
  write: Exchange,
): Promise<Outcome> {
  await lab.begin(trial, story);
  const since = trial.mark();
  trial.note(`The proxy refuses to ${write.verb} ${pooled(write.object)}`);
  trial.faults.refuse = write;
  await lab.perform(trial, story);

  const wasRefused = (): boolean =>
    since().some((entry) => entry.type === 'request' && entry.effect === 'refused');
  const status = [...reference.expectation.state].filter(([key]) =>
    key.startsWith(`${trial.resource} status.`),
  );
  const claimsSuccess = (): boolean => {
    const unmet = reference.expectation.unmetBy(trial.state());
    const admits = unmet.some(({ object, path }) => object === trial.resource && path.startsWith('status.'));
    return status.length > 0 && unmet.length > 0 && !admits;
  };
  await trial.settle({ until: () => wasRefused() && !claimsSuccess(), quietMs: reference.pauseMs });
  if (!wasRefused()) return { outcome: 'skipped', note: 'The operator did not make this write this time' };

  const findings = deletions(since(), reference.timeline, 'Was deleted after a write was refused.');
  const isLost = !write.object.startsWith('pods/') && !trial.objects().has(write.object);
  if (isLost && reference.expectation.state.has(`${write.object} exists`)) {
    const own = since().filter((entry) => entry.type === 'action' || entry.object === write.object);
    findings.push(...deletions(own, [], 'Was deleted before its replacement was known to be accepted.'));
  }
  if (claimsSuccess()) {
    findings.push({
      subject: pooled(write.object),
      message: 'A write to it was refused, and the status is the same as after success.',
      details: status.map(
        ([key, values]) => `${key.slice(trial.resource.length + 1)} is ${formatValues(values)}`,
      ),
      evidence: evidenceOn(trial.resource, since()),
    });
  }
  return verdictOn(
    findings,
    status.length === 0 ? 'Nothing was deleted. The resource has no status to judge' : undefined,
  );
}
