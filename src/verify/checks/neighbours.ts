import type { Json } from '../../kube/object.ts';
import type { AdmissionRequest, AdmissionRule } from '../../sandbox/admission.ts';
import type { Lab } from '../lab.ts';
import { type Entry, type Finding, type Outcome, verdictOn } from '../result.ts';
import { valueAt } from '../spec/path.ts';
import { storiesOf, withLoadBalancer } from '../spec/stories.ts';
import { pooled } from '../state.ts';
import type { Trial } from '../trial.ts';
import { deletions, evidenceOn, type Group, isWrite, single } from './check.ts';

const KEY = 'example.com/neighbour';
const CLASS = 'example.com/load-balancer';

export function neighbours(lab: Lab): Group[] {
  return [
    single('metadata', (trial) => addMetadata(lab, trial)),
    single('admission', (trial) => setDefaults(lab, trial)),
  ];
}

async function addMetadata(lab: Lab, trial: Trial): Promise<Outcome> {
  const provoke = await provocation(lab, trial, lab.subject.spec);
  await lab.arrive(trial, lab.subject.spec);
  const written = new Set(trial.timeline.filter(isWrite).map(({ object }) => object));
  const since = trial.mark();
  const marked = [...trial.objects()].filter(([name]) => written.has(name) && name !== trial.resource);
  if (marked.length === 0)
    return { outcome: 'skipped', note: 'The operator wrote no object in the namespace' };
  trial.note(
    `Added the label, annotation and finalizer ${KEY} to ${marked.map(([name]) => name).join(', ')}`,
  );
  for (const [name, object] of marked) {
    // A finalizer would rightly keep a pod from being replaced.
    const finalizers = [...(object.metadata.finalizers ?? []), ...(isPod(name) ? [] : [KEY])];
    await lab.cluster.patch(object, {
      metadata: { labels: { [KEY]: 'x' }, annotations: { [KEY]: 'x' }, finalizers },
    });
  }
  const usual = await provoke();

  const findings = deletions(since(), usual, 'Was deleted after another controller added to its metadata.');
  for (const [name, { metadata }] of marked) {
    const now = trial.objects().get(name)?.metadata;
    if (!now || now.uid !== metadata.uid) continue;
    const lost = [
      !now.labels?.[KEY] && 'label',
      !now.annotations?.[KEY] && 'annotation',
      !now.finalizers?.includes(KEY) && !isPod(name) && 'finalizer',
    ].filter(Boolean);
    if (lost.length === 0) continue;
    const message = `Lost what another controller added: ${lost.join(', ')}.`;
    findings.push({ subject: name, message, details: [], evidence: evidenceOn(name, since()) });
  }
  return verdictOn(findings);
}

function isPod(name: string): boolean {
  return name.startsWith('pods/');
}

/** What clouds, service meshes and registry mirrors do to new objects. */
function defaultsFor({ operation, subResource, object }: AdmissionRequest): ReturnType<AdmissionRule> {
  if (operation !== 'CREATE' || subResource) return undefined;
  if (object?.kind === 'Service') {
    const applies =
      valueAt(object, ['spec', 'type']) === 'LoadBalancer' && !valueAt(object, ['spec', 'loadBalancerClass']);
    return { patch: applies ? [{ op: 'add', path: '/spec/loadBalancerClass', value: CLASS }] : [] };
  }
  if (object?.kind !== 'Pod') return undefined;
  const [image, env = []] = ['image', 'env'].map((key) => valueAt(object, ['spec', 'containers', 0, key]));
  const patch = [
    { op: 'add', path: '/spec/containers/0/image', value: `mirror.example.com/${image}` },
    {
      op: 'add',
      path: '/spec/containers/0/env',
      value: [...(env as Json[]), { name: 'NEIGHBOUR', value: 'x' }],
    },
  ];
  return { patch };
}

async function setDefaults(lab: Lab, trial: Trial): Promise<Outcome> {
  const balanced = withLoadBalancer(lab.subject.schema, lab.subject.spec);
  const spec = (await trial.rejectionOf(balanced)) ? lab.subject.spec : balanced;
  const creation = await lab.reference({ to: spec });
  const provoke = await provocation(lab, trial, spec);
  await trial.admission.add(defaultsFor);
  trial.note(
    'Admission gives new LoadBalancer Services a loadBalancerClass, and new pods a mirrored image and a variable',
  );
  const since = trial.mark();
  await trial.apply(spec);
  await trial.start();
  const replaced = (usual: Entry[]): Finding[] =>
    deletions(since(), usual, 'Was deleted because admission had changed it.');
  await trial.settle({ atOnce: () => replaced(creation.timeline).length > 0, quietMs: creation.pauseMs });
  // An operator that replaces a mutated pod never stops, so there is no rest to wait for.
  if (replaced(creation.timeline).length > 0) return verdictOn(replaced(creation.timeline));

  const usual = [...creation.timeline, ...(await provoke())];
  const findings = replaced(usual);
  const invalid = (entries: Entry[]): [string, string][] =>
    entries
      .filter(isWrite)
      .flatMap(({ code, object, details }): [string, string][] =>
        code === 422 ? [[pooled(object), details.join()]] : [],
      );
  const anyway = new Map(invalid(usual));
  for (const [object, [first]] of Map.groupBy(invalid(since()), ([name]) => name)) {
    if (anyway.has(object) || !first) continue;
    const message = 'Cannot be updated once admission has changed it.';
    findings.push({ subject: object, message, details: [first[1]], evidence: evidenceOn(object, since()) });
  }
  const classed = [...trial.state()].some(
    ([key, values]) => key.endsWith('.loadBalancerClass') && values.includes(CLASS),
  );
  return verdictOn(findings, classed ? undefined : 'Tried on pods only: there is no LoadBalancer Service');
}

/**
 * A function that makes the operator look at everything again and then scale up. It resolves to what the
 * operator does for that when undisturbed.
 */
async function provocation(lab: Lab, trial: Trial, spec: unknown): Promise<() => Promise<Entry[]>> {
  const { pauseMs } = await lab.reference({ to: spec });
  const story = storiesOf(lab.subject.schema, spec, lab.changes).find(({ name }) => name === 'scale-up');
  const reference = story && !(await trial.rejectionOf(story.to)) ? await lab.reference(story) : undefined;
  return async () => {
    await trial.settle({ quietMs: pauseMs });
    await trial.restart();
    await trial.settle({ quietMs: 2 * pauseMs });
    if (!story || !reference) return [];
    await trial.apply(story.to);
    await trial.settle({ quietMs: reference.pauseMs });
    return reference.timeline;
  };
}
