import { setTimeout } from 'node:timers/promises';
import { findProgram } from '../assets.ts';
import type { PodProgram } from '../program.ts';
import { StandIn } from './server.ts';

const PRE_STOP_MS = 10_000;

/** Runs a Dragonfly container on the simulated node, with Valkey standing in. */
export const dragonflyStandIn: PodProgram = async (container) => {
  const server = new StandIn(container, await findProgram('valkey-server'));
  // The simulated node runs no hooks, so this does what the operator's preStop command does.
  return server.run(async () => {
    const deadline = Date.now() + (container.spec.lifecycle?.preStop ? PRE_STOP_MS : 0);
    while (Date.now() < deadline && (await server.hasReplicas())) await setTimeout(50);
  });
};
