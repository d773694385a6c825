import pMap from 'p-map';
import { kinds } from '../src/kube/kinds.ts';
import type { Live } from '../src/testing/user.ts';
import type { Lab } from './lab.ts';

export const CONCURRENCY = 16;
export const KINDS = [kinds.StatefulSet, kinds.Service, kinds.PodDisruptionBudget, kinds.NetworkPolicy];
export const WRITTEN = [...KINDS.map(({ plural }) => plural), 'dragonflies'];

export function dragonflyNamed(name: string, spec: object = {}): object {
  return {
    apiVersion: 'dragonflydb.io/v1alpha1',
    kind: 'Dragonfly',
    metadata: { name },
    spec: { replicas: 3, resources: { requests: { cpu: '500m', memory: '512Mi' } }, ...spec },
  };
}

export function createFleet(lab: Lab, size: number, spec?: object): Promise<Live[]> {
  const names = Array.from({ length: size }, (_, index) => `cache-${index}`);
  return pMap(names, (name) => lab.create(dragonflyNamed(name, spec)), { concurrency: CONCURRENCY });
}

/** A change that costs an operator one write and restarts nothing. */
export function annotateService(lab: Lab, resource: Live, round: string): Promise<Live> {
  return lab.patch(resource, { spec: { serviceSpec: { annotations: { round } } } });
}

/** Waits until `size` resources have their four objects and a status, and resolves to when the last got them. */
export function fleetWritten(lab: Lab, size: number, plurals: string[] = WRITTEN): Promise<number> {
  return lab.until(`${size} resources to be written`, async () => {
    const first = new Map<string, string>();
    for (const { resource, name, code, at } of (await lab.writes()).toReversed()) {
      if (plurals.includes(resource) && code < 300) first.set(`${resource}/${name}`, at);
    }
    return first.size >= size * plurals.length && Date.parse([...first.values()].sort().at(-1) ?? '');
  });
}

/** Throws unless each resource owns an object of each kind, and its StatefulSet has the right size. */
export async function verifyFleet(lab: Lab, fleet: Live[]): Promise<void> {
  for (const { kind } of KINDS) {
    const byOwner = new Map(
      (await lab.list(kind)).map((object) => [object.metadata.ownerReferences?.[0]?.uid, object]),
    );
    for (const { metadata, spec } of fleet) {
      const object = byOwner.get(metadata.uid);
      if (object && (kind !== 'StatefulSet' || object.spec.replicas === spec.replicas)) continue;
      throw new Error(`The ${kind} of ${metadata.name} is missing or wrong.`);
    }
  }
}
