import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { findProgram } from '../../src/testing.ts';
import { type Case, type Figures, median } from '../case.ts';
import { createFleet, fleetWritten, WRITTEN } from '../dragonflies.ts';
import { keelson, Lab } from '../lab.ts';

/** A command's arguments, and what shows that it covered the whole fleet. */
type Probe = [args: string[], isWhole: (printed: string) => boolean];

function hasLines(count: number): Probe[1] {
  return (printed) => printed.match(/^(?:[\w.]+\/)?cache-/gm)?.length === count;
}

/** Times commands over a fleet that the operator has settled. */
function time(size: number, program: string, probes: Record<'status' | 'plan', Probe>): Promise<Figures> {
  return Lab.use({}, async (lab) => {
    await createFleet(lab, size);
    const operator = lab.start(keelson);
    await fleetWritten(lab, size);
    await operator.stop();
    const env = { KUBECONFIG: lab.plane.kubeconfig, KUBECACHEDIR: join(lab.plane.access.folder, 'kubectl') };
    const once = ([args, isWhole]: Probe): number => {
      const startedAt = performance.now();
      const printed = execFileSync(program, args, {
        env,
        stdio: 'pipe',
        encoding: 'utf8',
        maxBuffer: 2 ** 28,
      });
      const ms = performance.now() - startedAt;
      if (!isWhole(printed)) throw new Error(`${args.join(' ')} missed some.`);
      return ms;
    };
    const typical = (probe: Probe): number => median(Array.from({ length: 7 }, () => once(probe)));
    return { 'status, ms': typical(probes.status), 'plan, ms': typical(probes.plan) };
  });
}

export default {
  summary: 'the time of `keelson status` and `keelson plan` over SIZE settled Dragonfly resources',
  size: 1000,
  keelsonOnly: true,
  measure: (_, size) =>
    time(size, process.execPath, {
      status: [['dist/keelson.js', 'status'], hasLines(size)],
      plan: [
        ['dist/keelson.js', 'plan'],
        (printed) => printed.replace(',', '').includes(`${size} resources`),
      ],
    }),
  floors: {
    'kubectl get': async (size) =>
      time(size, await findProgram('kubectl'), {
        status: [['get', 'dragonflies'], hasLines(size)],
        plan: [['get', WRITTEN.join()], hasLines(size * WRITTEN.length)],
      }),
  },
} satisfies Case;
