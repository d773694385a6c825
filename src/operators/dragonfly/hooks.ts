import { type Hooks, waiting } from '../../index.ts';
import { drain } from './drain.ts';
import { health, observe, type View } from './observe.ts';
import { handOver, heirsOf } from './promote.ts';
import type { Settings } from './render.ts';
import { steer } from './steer.ts';

export const hooks: Hooks<Settings, View> = {
  observe,
  health,
  steer,
  drain,
  async handOver(leader, successors, group, view) {
    const heirs = heirsOf(view);
    const [heir] = successors.flatMap(({ name }) => heirs.filter((server) => server.name === name));
    return heir ? handOver(group, view, heir) : waiting(`No replica is in sync with ${leader.name}`);
  },
};
