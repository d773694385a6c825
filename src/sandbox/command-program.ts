import { followReadinessProbe } from './probes.ts';
import { signalGroup } from './process.ts';
import type { PodProgram } from './program.ts';

/**
 * Runs a shell command line for a container, in the current folder. It gets the container's arguments as
 * `"$@"`, its variables, and `POD_IP`, on which it must listen.
 */
export function commandProgram(commandLine: string): PodProgram {
  return (container) => {
    const env = { ...container.env, PATH: process.env.PATH, POD_IP: container.ip };
    const { child, exited } = container.spawn('sh', ['-c', commandLine, 'sh', ...container.args], { env });
    void container.untilStopping().then(() => signalGroup(child, 'SIGTERM'));
    followReadinessProbe(container);
    return exited;
  };
}
