import type { TestProject } from 'vitest/node';
import { crdsOf } from '../../src/engine/schema/crd.ts';
import { operators } from '../../src/operators/index.ts';
import { type Access, ControlPlane, findProgram } from '../../src/testing.ts';
import { flock } from '../engine/flock.ts';

declare module 'vitest' {
  interface ProvidedContext {
    access: Access;
  }
}

export default async function setup(project: TestProject) {
  const onFetch = (packages: string[]) => console.log(`Fetching ${packages.join(', ')}`);
  await Promise.all([findProgram('valkey-server', { onFetch }), findProgram('kubectl', { onFetch })]);
  const plane = await ControlPlane.start({ crds: crdsOf([...operators, flock().operator]), onFetch });
  project.provide('access', plane.access);
  return () => plane.stop();
}
