import type { TestProject } from 'vitest/node';
import { startRealNode } from './start.ts';

export default async function setup(project: TestProject) {
  const { plane, stop } = await startRealNode();
  project.provide('access', plane.access);
  return stop;
}
