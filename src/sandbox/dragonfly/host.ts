import { parseFlags } from '../../engine/kit/flags.ts';
import type { Container } from '../program.ts';

/** All that the stand-in needs from where it runs: a simulated container, or a real one. */
export type Host = Pick<
  Container,
  'ip' | 'args' | 'env' | 'killed' | 'hostPath' | 'listen' | 'spawn' | 'setReady' | 'untilStopping'
>;

/** Dragonfly's flags: `DFLY_` variables, overridden by the command line. */
export function flagsOf({ args, env }: Host): Map<string, string> {
  const flags = new Map<string, string>();
  for (const [key, value] of Object.entries(env)) if (key.startsWith('DFLY_')) flags.set(key.slice(5), value);
  for (const { name, value } of parseFlags(args)) flags.set(name, value);
  return flags;
}
