import { done, type Group, type Member, type Outcome, waiting } from '../../index.ts';
import { isOn } from './flags.ts';
import { dragonflyIn } from './names.ts';
import { sessionOf, type View } from './observe.ts';
import { handOver, heirsOf } from './promote.ts';
import type { Settings } from './render.ts';
import { snapshotStore } from './storage.ts';

/** A replica can simply stop. A master that has no one to hand over to holds the only copy of the data. */
export async function drain(member: Member, group: Group<Settings>, view: View): Promise<Outcome> {
  const { verdict } = view;
  const { name, pod } = member;
  if (verdict.action !== 'keep' || verdict.master.name !== name || !pod) return done;
  const [heir] = heirsOf(view);
  if (heir) return handOver(group, view, heir);

  const disposable = verdict.master.info.keys === 0 || isOn(dragonflyIn(pod.spec)?.args, 'cache_mode');
  const risk = (cause: string): Outcome =>
    disposable
      ? done
      : group.approval(
          `stop/${name}/${pod.metadata.uid?.slice(0, 5)}`,
          `${name} holds the only copy of the data, which is lost when it stops: ${cause}`,
        );

  const store = snapshotStore(pod.spec, name);
  if (store === undefined)
    return risk('it has no snapshot storage. With 2 replicas it would hand over instead');
  const save = await (await sessionOf(group, member)).save();
  if (save.state === 'saving') return waiting(`${name} is saving its data before it stops`);
  if (save.state === 'failed') return risk(`it could not save (${save.error})`);
  return store === group.settings.store
    ? done
    : risk('the spec moves its snapshots elsewhere. With 2 replicas it would hand over instead');
}
