import pMap from 'p-map';
import { ApiError, hasCode, messageOf } from '../../kube/errors.ts';
import { isKind, kinds, objectId } from '../../kube/kinds.ts';
import { type KubeObject, nameOf } from '../../kube/object.ts';
import { stamps } from '../annotations.ts';
import type { Finding } from '../approval.ts';
import type { Live } from '../live.ts';
import { describe } from '../plan/describe.ts';
import type { Sequence, Step } from '../plan/step.ts';
import { takeOverFields } from '../plan/takeover.ts';
import { kindFor } from '../prepare.ts';
import { prove } from '../prove.ts';
import { RECORD_VERSION } from '../record.ts';
import { isAsSeen, readAfresh } from './confirm.ts';
import { Fights } from './fights.ts';
import type { Pass } from './pass.ts';
import { Refusals } from './refusals.ts';

type Of<Verb extends Step['do']> = Extract<Step, { do: Verb }>;

/** Calls the hook that a step names, and resolves to whether it is done. */
export type HookCaller = (step: Of<'hook'>) => Promise<boolean>;

const CONCURRENCY = 8;
/** A version that no stored object has, so that an apply creates the object or fails. */
const MUST_CREATE = '1';
const STALE_PASSES_TO_FAIL = 5;
const EVENT_REASONS = {
  restart: 'Restarting',
  failed: 'Recreating',
  remove: 'Removing',
  replace: 'Replacing',
  prune: 'Pruning',
};

/** Runs the steps that were planned from one view of the cluster. */
export class Executor {
  readonly #pass: Pass;
  readonly #live: Live;
  /** The versions that this executor wrote, by object id. */
  readonly #versions = new Map<string, string | undefined>();
  #fresh?: ReturnType<typeof readAfresh>;

  constructor(pass: Pass, live: Live) {
    this.#pass = pass;
    this.#live = live;
  }

  /** Resolves to whether every sequence ran to its end. It never rejects. */
  async run(sequences: Sequence[], callHook?: HookCaller): Promise<boolean> {
    if (sequences.length === 0) return true;
    const ends = await pMap(sequences, (sequence) => this.#runSequence(sequence, callHook), {
      concurrency: CONCURRENCY,
    });
    return ends.every(Boolean);
  }

  async #runSequence(sequence: Sequence, callHook: HookCaller | undefined): Promise<boolean> {
    const pass = this.#pass;
    const standing = sequence
      .map((step) => pass.memory.refusals?.standing(this.#identify(step), Date.now()))
      .find(Boolean);
    if (standing) {
      pass.report(standing);
      return false;
    }
    for (const step of sequence) {
      try {
        if (!(await (step.do === 'hook' ? callHook?.(step) : this.#runStep(step)))) return false;
      } catch (error) {
        this.#failed(step, error);
        return false;
      }
    }
    return true;
  }

  /** The same for the same write, until the user changes the spec. */
  #identify(step: Step): string {
    return `${this.#pass.resource.metadata.generation} ${describe(step)}`;
  }

  #failed(step: Step, error: unknown): void {
    const pass = this.#pass;
    const { memory } = pass;
    const message = `could not ${describe(step)}: ${messageOf(error)}`;
    const outOfDate = hasCode(error, 409) || (hasCode(error, 404) && step.do !== 'apply');
    if (outOfDate && memory.failures < STALE_PASSES_TO_FAIL) pass.stale = true;
    else if (outOfDate || !(error instanceof ApiError) || error.code >= 500)
      pass.falter('WriteFailed', message);
    else {
      const finding: Finding = { state: 'stalled', reason: 'WriteRefused', message, refusal: true };
      memory.refusals ??= new Refusals();
      memory.refusals.note(this.#identify(step), finding, Date.now());
      pass.report(finding);
    }
  }

  async #runStep(step: Exclude<Step, { do: 'hook' }>): Promise<boolean> {
    const { client, operator } = this.#pass.runtime;
    if (step.do === 'apply') return this.#apply(step);
    if (step.do === 'confirm') return this.#confirm(step);
    if (step.do === 'create') await this.#create(step);
    if (step.do === 'patch') await this.#patch(step);
    if (step.do === 'delete') await this.#delete(step);
    if (step.do === 'record') await this.#record(step);
    if (step.do === 'prove') await prove(client, kindFor(operator, step.object), step.object);
    return true;
  }

  #wrote(verb: string, object: KubeObject, before?: KubeObject): void {
    const { runtime } = this.#pass;
    // A write that changed nothing would change nothing the next time either.
    if (before && before.metadata.resourceVersion !== object.metadata.resourceVersion)
      this.#pass.again = true;
    this.#versions.set(objectId(object, object.metadata.name), object.metadata.resourceVersion);
    this.#pass.written.add(object.metadata.resourceVersion);
    runtime.watches.put(object);
    runtime.log.debug({ resource: this.#pass.key }, `${verb} ${nameOf(object)}`);
  }

  #preconditions(live: KubeObject, exact: boolean | undefined): { uid?: string; resourceVersion?: string } {
    const { name, uid, resourceVersion } = live.metadata;
    return exact
      ? { uid, resourceVersion: this.#versions.get(objectId(live, name)) ?? resourceVersion }
      : { uid };
  }

  async #apply({ object, live, why, exact, rival }: Of<'apply'>): Promise<boolean> {
    const {
      memory,
      resource,
      runtime: { client, operator },
    } = this.#pass;
    const intent = `${object.metadata.annotations?.[stamps.intent]}/${(object.spec as { replicas?: number })?.replicas}`;
    if (memory.fights?.mayWrite(nameOf(object), intent, Date.now()) === false) return true;

    if (live && why === 'adopt') await this.#takeOver(live);
    const preconditions = live ? this.#preconditions(live, exact) : { resourceVersion: MUST_CREATE };
    const sent = { ...object, metadata: { ...object.metadata, ...preconditions } };
    this.#wrote(why, await client.apply(kindFor(operator, object), sent), live);
    if (live || resource.status?.observedGeneration === resource.metadata.generation) {
      memory.fights ??= new Fights();
      memory.fights.wrote(nameOf(object), intent, rival, Date.now());
    }
    return true;
  }

  async #takeOver(live: KubeObject): Promise<void> {
    const {
      resource,
      runtime: { client, operator },
    } = this.#pass;
    // The cache does not keep `managedFields` whole.
    const whole = await client.get(kindFor(operator, live), live.metadata);
    const managedFields = whole && takeOverFields(operator, resource, whole);
    if (managedFields)
      await this.#patch({
        do: 'patch',
        live,
        patch: { metadata: { managedFields } },
        why: 'adopt',
        exact: true,
      });
  }

  async #create({ object }: Of<'create'>): Promise<void> {
    const { client, operator } = this.#pass.runtime;
    const kind = kindFor(operator, object);
    const byOrdinal =
      isKind(object, kinds.Claim) &&
      this.#live
        .all(kinds.StatefulSet)
        .some((set) => object.metadata.name.includes(`-${set.metadata.name}-`));
    try {
      this.#wrote('create', await client.create(kind, object));
    } catch (error) {
      // A StatefulSet uses whatever claim has the name, and its controller may have just made it.
      if (!(byOrdinal && hasCode(error, 409))) throw error;
    }
  }

  async #patch({ live, patch, exact }: Of<'patch'>): Promise<void> {
    const { client, operator } = this.#pass.runtime;
    const metadata = { ...(patch as Partial<KubeObject>).metadata, ...this.#preconditions(live, exact) };
    this.#wrote(
      'patch',
      await client.patch(kindFor(operator, live), live.metadata, { ...patch, metadata }),
      live,
    );
  }

  async #delete(step: Of<'delete'>): Promise<void> {
    const { live, why, orphan } = step;
    const { client, operator, watches } = this.#pass.runtime;
    const terminating = await client.delete(kindFor(operator, live), live.metadata, {
      preconditions: { uid: live.metadata.uid },
      propagationPolicy: orphan ? 'Orphan' : 'Background',
    });
    if (terminating) watches.put(terminating);
    else watches.drop(live);
    this.#pass.again = true;
    this.#pass.announce('Normal', EVENT_REASONS[why], `${EVENT_REASONS[why]} ${nameOf(live)}`);
  }

  async #record(step: Of<'record'>): Promise<void> {
    const { store } = this.#pass;
    const record = store.record ?? { version: RECORD_VERSION };
    if ('set' in step)
      store.record = { ...record, replacing: { ...record.replacing, [step.set]: step.entry } };
    else {
      // An adopted member may be enrolled under the name of its pod.
      const others = Object.entries(record.roster ?? {}).filter(
        ([name]) => name !== step.member && name !== step.entry?.pod,
      );
      store.record = {
        ...record,
        roster: Object.fromEntries(step.entry ? [...others, [step.member, step.entry]] : others),
      };
    }
    if (step.now) await store.save();
    this.#pass.again = true;
  }

  async #confirm({ members = [] }: Of<'confirm'>): Promise<boolean> {
    this.#fresh ??= readAfresh(this.#pass);
    const holds = isAsSeen(members, await this.#fresh);
    if (!holds) this.#pass.stale = true;
    return holds;
  }
}
