import pMap from 'p-map';
import type { Client } from '../../kube/client.ts';
import { ApiError, messageOf } from '../../kube/errors.ts';
import { kinds } from '../../kube/kinds.ts';
import { type KubeObject, nameOf } from '../../kube/object.ts';
import type { Operator } from '../operator.ts';
import { describe } from '../plan/describe.ts';
import { MANAGER } from '../plan/field-set.ts';
import type { Sequence, Step } from '../plan/step.ts';
import { kindFor, type Prepared } from '../prepare.ts';
import { dataOf } from '../render/data.ts';
import { fieldChanges } from './fields.ts';
import type { ObjectChange } from './format.ts';

export interface Tried {
  changes: ObjectChange[];
  refused: string[];
  /** The objects as the API server would store them. */
  results: KubeObject[];
}

export function secretValues({ desired }: Prepared): string[] {
  return desired.objects.flatMap(({ kind, data }) => {
    const values = kind === 'Secret' ? dataOf(data as Record<string, string>) : undefined;
    return values?.keys.map((key) => values.text(key) ?? '') ?? [];
  });
}

/** Tries a plan's writes as dry runs, so that the diffs have the server's defaults, and its refusals show. */
export async function tryWrites(client: Client, operator: Operator, prepared: Prepared): Promise<Tried> {
  const { plan, live } = prepared;
  const dryRun = { dryRun: true };
  const tried: Tried = { changes: [], refused: [], results: [] };
  let claimRefused = false;

  /** The object with its defaults, as a new one under another name. */
  async function asNew(object: KubeObject): Promise<KubeObject> {
    const metadata = { ...object.metadata, name: '', generateName: 'plan-' };
    const made = await client.create(kindFor(operator, object), { ...object, metadata }, dryRun);
    return { ...made, metadata: { ...made.metadata, name: object.metadata.name } };
  }

  async function outcomeOf(
    step: Step,
    inPlace: boolean,
  ): Promise<[ObjectChange['action'], KubeObject] | undefined> {
    if (step.do === 'prove') return ['replace', await asNew(step.object)];
    if (step.do === 'patch')
      return [
        'update',
        await client.patch(kindFor(operator, step.live), step.live.metadata, step.patch, dryRun),
      ];
    if (step.do !== 'apply' && step.do !== 'create') return undefined;
    const action = step.do === 'apply' ? step.why : 'create';
    // A pod may need an account that the same plan makes, and a new resource may need a namespace.
    if (action === 'create') return [action, step.object];
    return [
      action,
      await (inPlace
        ? client.apply(kindFor(operator, step.object), step.object, { ...dryRun, fieldManager: MANAGER })
        : asNew(step.object)),
    ];
  }

  async function trySequence(sequence: Sequence): Promise<void> {
    // Where a patch clears the way for an apply, the apply shows the whole change.
    const step = sequence.find((each) => each.do !== 'patch') ?? sequence[0];
    try {
      const [action, result] = (step && (await outcomeOf(step, sequence.length === 1))) ?? [];
      if (!action || !result) return;
      const before = live.find(result, result.metadata.name);
      tried.changes.push({
        action,
        object: nameOf(result),
        fields: before ? fieldChanges(before, result, secretValues(prepared)) : [],
      });
      tried.results.push({ ...result, metadata: { ...result.metadata, uid: before?.metadata.uid } });
    } catch (error) {
      if (!(error instanceof ApiError) || !step) throw error;
      claimRefused ||= step.do === 'patch' && step.live.kind === kinds.Claim.kind;
      tried.refused.push(`cannot ${describe(step)}: ${messageOf(error)}`);
    }
  }

  const isSetProof = ([step]: Sequence): boolean =>
    step?.do === 'prove' && step.object.kind === 'StatefulSet';
  const replaced = new Set(plan.replacements.map(nameOf));
  const isSuperseded = (sequence: Sequence): boolean =>
    sequence.some((step) => step.do === 'apply' && replaced.has(nameOf(step.object)));
  const sequences = [...plan.stages[0], ...plan.stages[1]].filter(
    (sequence) => !isSetProof(sequence) && !isSuperseded(sequence),
  );
  await pMap(sequences, trySequence, { concurrency: 8 });
  // A set is not replaced while its claims refuse to grow.
  if (!claimRefused) {
    await pMap(plan.replacements, (object) => trySequence([{ do: 'prove', object }]), { concurrency: 8 });
  }
  tried.changes.sort((a, b) => a.object.localeCompare(b.object, 'en', { numeric: true }));
  return tried;
}
