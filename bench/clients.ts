import pMap from 'p-map';
import { kindOf } from '../src/engine/operator.ts';
import { kindFor } from '../src/engine/prepare.ts';
import { renderOffline } from '../src/engine/render/offline.ts';
import type { KubeObject, Operator } from '../src/index.ts';
import { pathOf } from '../src/kube/client.ts';
import type { Kind } from '../src/kube/kinds.ts';
import { dragonfly } from '../src/operators/dragonfly/index.ts';
import type { Live } from '../src/testing/user.ts';
import type { Figures } from './case.ts';
import { CONCURRENCY, createFleet, KINDS, verifyFleet } from './dragonflies.ts';
import { Lab } from './lab.ts';

type Write = () => Promise<unknown>;

const operator = dragonfly as Operator;
const Dragonfly = kindOf(operator.api);

async function objectsOf(resource: Live): Promise<KubeObject[]> {
  const { apiVersion, kind, metadata } = resource;
  const { name, namespace, uid = '' } = metadata;
  const ownerReferences = [{ apiVersion, kind, name, uid, controller: true }];
  const { objects } = await renderOffline(operator, resource, []);
  return objects.map((object) => ({
    ...object,
    metadata: { ...object.metadata, namespace, ownerReferences },
  }));
}

/** Makes the API server send a kind's changes, and reads none of them. */
async function drainWatch({ client }: Lab, kind: Kind): Promise<void> {
  const { resourceVersion } = (await client.pages(kind, { limit: 1 }).next()).value;
  const path = pathOf(kind, {}, undefined, { watch: true, resourceVersion });
  (await client.transport.send({ method: 'GET', path })).on('error', () => {}).resume();
}

/** Times a client that starts with each resource's objects in hand. */
function timeClient(
  size: number,
  watched: Kind[],
  writesFor: (lab: Lab, objects: KubeObject[], resource: Live) => Write[],
): Promise<Figures> {
  return Lab.use({}, async (lab) => {
    const fleet = await createFleet(lab, size);
    const writes = await pMap(fleet, async (resource) => writesFor(lab, await objectsOf(resource), resource));
    await pMap(watched, (kind) => drainWatch(lab, kind));
    const startedAt = Date.now();
    await pMap(writes.flat(), (write) => write(), { concurrency: CONCURRENCY });
    const seconds = (Date.now() - startedAt) / 1000;
    await verifyFleet(lab, fleet);
    return { 'time, s': seconds };
  });
}

/** Only creates the objects. */
export function bareClient(size: number): Promise<Figures> {
  return timeClient(size, [], (lab, objects) => objects.map((object) => () => lab.create(object)));
}

/** Asks of the API server the least that an operator does: applies, watches, and a status of one field. */
export function applyingClient(size: number): Promise<Figures> {
  return timeClient(size, [Dragonfly, ...KINDS], ({ client }, objects, { metadata }) => [
    ...objects.map((object) => () => client.apply(kindFor(operator, object), object)),
    () =>
      client.patch(Dragonfly, metadata, { status: { phase: 'ResourcesCreated' } }, { subresource: 'status' }),
  ]);
}
