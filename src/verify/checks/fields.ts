import { kinds } from '../../kube/kinds.ts';
import type { Lab } from '../lab.ts';
import type { Outcome } from '../result.ts';
import { type Field, fieldsOf } from '../spec/fields.ts';
import { formatPath, withValue } from '../spec/path.ts';
import { WORDS } from '../spec/samples.ts';
import { describeChange } from '../spec/stories.ts';
import { type Difference, differences, formatDifference } from '../state.ts';
import type { Trial } from '../trial.ts';
import { type Group, isWrite, single } from './check.ts';

/** One value may happen to be what the operator assumes anyway, so a field gets a second. */
const VALUES_TRIED = 2;
/** Where a status says whether all is well. */
const VERDICT = /^status\.(conditions\[\w+\]\.status|phase|state|status)$/;

export function fields(lab: Lab): Group[] {
  const { schema, spec } = lab.subject;
  return fieldsOf(schema, spec).map((field) =>
    single(formatPath(field.path), (trial) => change(lab, trial, field)),
  );
}

async function change(lab: Lab, trial: Trial, { path, base, values }: Field): Promise<Outcome> {
  const specs: unknown[] = [];
  let rejection = await trial.rejectionOf(base);
  for (const value of rejection ? [] : values) {
    const spec = withValue(base, path, value);
    rejection = await trial.rejectionOf(spec);
    if (!rejection && specs.push(spec) === VALUES_TRIED) break;
  }
  if (specs.length === 0)
    return { outcome: 'skipped', note: `Found no other valid value. ${rejection ?? ''}`.trim() };

  await provideReferents(lab, trial);
  const { expectation, pauseMs } = await lab.reference({ to: lab.subject.spec });
  await trial.apply(base);
  await trial.start();
  const looksUsual = (): boolean =>
    expectation
      .unmetBy(trial.state())
      .every(({ object, path, before }) => before.length === 0 || !isProgress(trial, object, path));
  // The user's own spec is known to get there, so it has the whole patience. Late work would count as an effect.
  const isOwn = base === lab.subject.spec;
  await trial.settle({ until: looksUsual, giveUpMs: isOwn ? undefined : pauseMs });
  await trial.settle({ quietMs: isOwn ? undefined : pauseMs / 2 });

  const before = trial.state();
  const invalid = trial.timeline.filter(isWrite).findLast(({ code }) => code === 422);
  const objection = expectation
    .unmetBy(before)
    .find(({ object, path }) => object === trial.resource && VERDICT.test(path));
  const stuck = invalid?.details ?? (objection && formatDifference(objection));
  const since = trial.mark();
  const effects = (): Difference[] =>
    differences(before, trial.state()).filter((each) => !/generation$/i.test(each.path));
  for (const spec of specs) {
    await trial.apply(spec);
    // A status may pass through "in progress" and back, so only a change to another object counts at once.
    const changed = await trial.settle({
      atOnce: () => effects().some(({ object }) => object !== trial.resource),
      until: () => effects().length > 0,
      quietMs: pauseMs,
      giveUpMs: spec === specs.at(-1) ? undefined : pauseMs,
    });
    if (changed)
      return {
        outcome: 'passed',
        note: `Changed ${[...new Set(effects().map(({ object }) => object))].join(', ')}`,
      };
  }
  if (stuck && !isOwn) {
    const note = `The operator was already stuck on the values made up for its parents: ${stuck}`;
    return { outcome: 'skipped', note };
  }
  const finding = {
    subject: formatPath(path),
    message: 'Changing it changed no object and no status.',
    details: isOwn ? [] : [`Beforehand: ${describeChange(lab.subject.spec, base)}`],
    evidence: since(),
  };
  return { outcome: 'failed', findings: [finding] };
}

/** The facts that show that an operator has finished, whatever else a spec adds. */
function isProgress(trial: Trial, object: string, path: string): boolean {
  return (
    object === trial.resource || path === 'ready' || path === 'exists' || path.startsWith('metadata.labels')
  );
}

/** Made-up names must exist, or a field that refers to one could not take effect. */
async function provideReferents({ cluster }: Lab, { namespace }: Trial): Promise<void> {
  const creations = WORDS.flatMap((name) =>
    [kinds.Secret, kinds.ConfigMap].map((kind) => {
      const data = Object.fromEntries(WORDS.map((key) => [key, btoa(`${name}-${key}`)]));
      return cluster.client.create(kind, {
        apiVersion: 'v1',
        kind: kind.kind,
        metadata: { namespace, name },
        data,
      });
    }),
  );
  await Promise.all(creations);
}
