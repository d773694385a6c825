// Applies the Runtime Component Operator's own end-to-end steps, each series in order.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { readManifests } from '../../src/kube/manifest.ts';
import { type Bed, test } from '../support/index.ts';
import { operators, secret, till } from './support.ts';

const FOLDER = join(import.meta.dirname, '../../../shared/examples/runtime-component');
const STEP = /^(?:test|patch)-(.+?)-(\d\d)-/;

/** The steps that cannot become ready here, with what the status must say. */
const UNREADY = {
  'auto1-03': 'spec.autoscaling.maxReplicas',
  'auto1-04': 'spec.autoscaling.minReplicas',
  'auto2-01': 'spec.autoscaling.maxReplicas',
  'knative2-00': 'does not serve Knative',
  'volume-05': 'does not serve Knative',
  // The claim of the first step is kept, and has another class.
  'storage-03': 'cannot change its storageClassName',
  'storage-05': 'cannot change its storageClassName',
  'manage-tls-03': 'OpenShift to issue',
  'manage-tls-05': 'OpenShift to issue',
};

/** What the old tests create beside their resources. */
const FIXTURES = [
  ...['env-rc-secret', 'byo-svc-secret', 'service-tls-secret', 'test-volume-secret'].map((name) =>
    secret(name, { test: 'x' }),
  ),
  { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'env-rc-configmap' } },
  { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'new-sa-name-rc' } },
];

function seriesOf(files: string[]): [string, string[]][] {
  const series = new Map<string, string[]>();
  for (const file of files.sort((a, b) => a.replace(/^\w+/, '').localeCompare(b.replace(/^\w+/, '')))) {
    const name = STEP.exec(file)?.[1];
    if (name) series.set(name, [...(series.get(name) ?? []), file]);
  }
  return [...series];
}

/** A step is merged into the resource. A first step that was left out as a duplicate is a bare resource. */
async function take(bed: Bed, step) {
  const { name } = step.metadata;
  if (!(await bed.find(step))) {
    if (step.spec.applicationImage) return bed.create(step);
    await bed.ready(await bed.create(till({ manageTLS: undefined }, { name })));
  }
  return bed.patch(step, step);
}

/** The control plane runs no autoscaler, so this does the first thing that one would. */
async function raiseToMinimum(bed: Bed, { metadata, spec }) {
  if (!(spec.autoscaling?.minReplicas > 1 && spec.autoscaling.minReplicas <= spec.autoscaling.maxReplicas))
    return;
  const { spec: autoscaler } = await bed.eventually(async () => {
    const live = await bed.get(`HorizontalPodAutoscaler/${metadata.name}`);
    return live.spec.minReplicas === spec.autoscaling.minReplicas && live;
  });
  const scale = { spec: { replicas: autoscaler.minReplicas } };
  await bed.patch(`Deployment/${metadata.name}`, scale, { subresource: 'scale', manager: 'autoscaler' });
}

test.concurrent.for(existsSync(FOLDER) ? seriesOf(readdirSync(FOLDER)) : [])(
  'each step of %s converges, and then nothing is written',
  async ([, files], { start, expect }) => {
    const bed = await start({ operators });
    await bed.apply(FIXTURES);
    for (const file of files) {
      const expected = UNREADY[STEP.exec(file)!.slice(1).join('-')];
      for (const { object } of await readManifests([join(FOLDER, file)])) {
        if (object.kind !== 'RuntimeComponent') continue;
        const resource = await take(bed, object);
        await raiseToMinimum(bed, resource);
        await bed.eventually(async () => {
          const { message } = await bed.condition(resource, 'Ready', expected ? 'False' : 'True');
          if (expected) expect(message, file).toContain(expected);
        });
      }
      // Old pods may still be going, which the status follows.
      await bed.eventually(() => bed.quiet(400), 10_000);
    }
    await bed.quiet();
  },
);

test.runIf(!existsSync(FOLDER)).skip('the public steps need ../shared', () => {});
