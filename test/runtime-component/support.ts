import { runtimeComponent } from '../../src/operators/runtime-component/index.ts';
import type { Bed } from '../support/index.ts';

export const TILL = 'RuntimeComponent/till';
export const PODS = 'app.kubernetes.io/instance=till';
export const operators = [runtimeComponent];

export function till(spec: object = {}, metadata: object = {}) {
  return {
    apiVersion: 'rc.app.stacks/v1',
    kind: 'RuntimeComponent',
    metadata: { name: 'till', ...metadata },
    spec: { applicationImage: 'registry.example.com/till:1', manageTLS: false, ...spec },
  };
}

export function secret(name: string, stringData: Record<string, string> = {}) {
  return { apiVersion: 'v1', kind: 'Secret', metadata: { name }, stringData };
}

export async function running(bed: Bed, spec?: object, metadata?: object) {
  await bed.apply(till(spec, metadata));
  return bed.ready(TILL);
}

export async function change(bed: Bed, spec: object) {
  await bed.patch(TILL, { spec });
  return bed.ready(TILL);
}

export async function livePods(bed: Bed) {
  return (await bed.list('Pod', PODS)).filter(({ metadata }) => !metadata.deletionTimestamp);
}

export async function uidsOf(bed: Bed, ...kinds: string[]): Promise<string[]> {
  const objects = (await Promise.all(kinds.map((kind) => bed.list(kind)))).flat();
  return objects.filter(({ metadata }) => !metadata.deletionTimestamp).map(({ metadata }) => metadata.uid!);
}

/** Waits until every one of these pods has been replaced, and the component is ready again. */
export async function replaced(bed: Bed, before: string[]) {
  await bed.eventually(async () => (await uidsOf(bed, 'Pod')).every((uid) => !before.includes(uid)));
  await bed.ready(TILL);
  return livePods(bed);
}

export async function textOf(bed: Bed, secretName: string, key: string): Promise<string> {
  return atob((await bed.get(`Secret/${secretName}`)).data[key]);
}

export function operation(spec: object = {}, name = 'backup') {
  return {
    apiVersion: 'rc.app.stacks/v1',
    kind: 'RuntimeOperation',
    metadata: { name },
    spec: { podName: 'till-0', command: ['backup'], ...spec },
  };
}
