// Renders the public examples of the operators that Keelson replaces, and has the API server check the result.
// test/examples/<system>.txt lists what is refused or has no effect. Read it again after `vitest -u` rewrites it.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { operatorFor, renderOffline } from '../src/engine/render/offline.ts';
import { Rejection } from '../src/engine/render/rejection.ts';
import { hasCode } from '../src/kube/errors.ts';
import { readManifests } from '../src/kube/manifest.ts';
import { operators } from '../src/operators/index.ts';
import { type Bed, test } from './support/index.ts';

const EXAMPLES = join(import.meta.dirname, '../../shared/examples');
const INCOMPLETE = /^(crd|patch)-/;
/** The control plane does not serve these, so it cannot check them. */
const ADD_ONS = /^(cert-manager\.io|monitoring\.coreos\.com|serving\.knative\.dev)\//;

/** The API server checks little of a StatefulSet's template until a pod is made from it. */
function podOf({ metadata, spec }) {
  const claims = (spec.volumeClaimTemplates ?? []).map(({ metadata: { name } }) => ({
    name,
    persistentVolumeClaim: { claimName: name },
  }));
  const volumes = (spec.template.spec.volumes ?? []).filter(
    ({ name }) => !claims.some((c) => c.name === name),
  );
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { ...spec.template.metadata, name: `${metadata.name}-0` },
    spec: { ...spec.template.spec, volumes: [...claims, ...volumes] },
  };
}

async function serverRefusal(bed: Bed, object): Promise<string[]> {
  if (object.kind === 'Pod') {
    const { serviceAccountName: name = 'default' } = object.spec;
    await bed.apply({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name } });
    // Admission looks the class up, and the examples leave it to the cluster.
    object = { ...object, spec: { ...object.spec, priorityClassName: undefined } };
  }
  try {
    await (operatorFor(operators, object)
      ? bed.create(object, { dryRun: true })
      : bed.apply(object, { dryRun: true }));
    return object.kind === 'StatefulSet' ? await serverRefusal(bed, podOf(object)) : [];
  } catch (error: any) {
    if (!hasCode(error, 400, 403, 422, 500)) throw error;
    return [`refused by the API server: ${error.message.replaceAll(bed.namespace, 'NAMESPACE')}`];
  }
}

async function outcomeOf(bed: Bed, resource, others): Promise<string[]> {
  try {
    const { objects, notices } = await renderOffline(operatorFor(operators, resource)!, resource, others);
    const checked = [resource, ...objects].filter(({ apiVersion }) => !ADD_ONS.test(apiVersion));
    const refusals = await Promise.all(checked.map((object) => serverRefusal(bed, object)));
    const noted = notices.map(({ path, message, refused }) =>
      refused ? `refused: ${path}: ${message}` : path,
    );
    return [...new Set([...refusals.flat(), ...noted])];
  } catch (error) {
    if (!(error instanceof Rejection) || error.reason === 'RenderFailed') throw error;
    return [`refused: ${error.message}`];
  }
}

test
  .skipIf(!existsSync(EXAMPLES))
  .for(['clickhouse', 'dragonfly', 'nats-streaming', 'nifi', 'runtime-component'])(
  'every example of %s is accepted by the API server, or refused for the reason on record',
  async (system, { start, expect, skip }) => {
    const bed = await start();
    const lines: string[] = [];
    let resources = 0;
    const files = readdirSync(join(EXAMPLES, system)).filter((file) => /\.ya?ml$/.test(file));
    for (const file of files.filter((name) => !INCOMPLETE.test(name)).sort()) {
      const manifests = await readManifests([join(EXAMPLES, system, file)]).catch((error) => {
        lines.push(file, `  unreadable: ${error.message.replaceAll(join(EXAMPLES, system, '/'), '')}`);
        return [];
      });
      const documents = manifests.map(({ object }) => object);
      for (const resource of documents.filter((document) => operatorFor(operators, document))) {
        resources++;
        const outcome = await outcomeOf(bed, resource, documents);
        if (outcome.length > 0)
          lines.push(`${file} ${resource.metadata.name}`, ...outcome.map((line) => `  ${line}`));
      }
    }
    skip(resources === 0, 'no operator for this system is registered');
    const heading = `${resources} resources. A bare path is a field without effect, or a reference to another file.`;
    await expect(`${[heading, ...lines].join('\n')}\n`).toMatchFileSnapshot(`examples/${system}.txt`);
  },
);
