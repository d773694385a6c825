import { join } from 'node:path';
import { test as base, inject, type TestContext } from 'vitest';
import type { PodRunner, Testbed } from '../../src/testing/testbed.ts';
import { findProgram, startTestbed, type TestbedOptions } from '../../src/testing.ts';
import { CLI, type Ran, type RunOptions, run } from './cli.ts';

export * from '../../src/testing.ts';

interface Commands {
  /** Runs the built `keelson` against the testbed's namespace. */
  cli(args: string[], options?: RunOptions): Promise<Ran>;
  kubectl(args: string[], options?: RunOptions): Promise<Ran>;
}

export type Bed = Testbed & Commands;

function withCommands<T extends Testbed<PodRunner>>(bed: T): T & Commands {
  const runOnBed = (program: string, args: string[], options: RunOptions = {}) => {
    const env = {
      KUBECONFIG: bed.kubeconfig,
      KUBECACHEDIR: join(bed.access.folder, 'kubectl'),
      ...options.env,
    };
    return run(program, args, { ...options, env });
  };
  return Object.assign(bed, {
    cli: (args, options) => runOnBed(process.execPath, [CLI, ...args], options),
    kubectl: async (args, options) => runOnBed(await findProgram('kubectl'), args, options),
  } satisfies Commands);
}

/** A `test` whose `start` fixture opens testbeds, and closes them when the test ends. */
export function testWith<Options, T extends Testbed<PodRunner>>(open: (options?: Options) => Promise<T>) {
  type Start = (options?: Options) => Promise<T & Commands>;
  return base.extend<{ start: Start }>({
    start: async ({ task: _task }: TestContext, use: (start: Start) => Promise<void>) => {
      const beds: T[] = [];
      await use(async (options) => {
        const bed = await open(options);
        beds.push(bed);
        return withCommands(bed);
      });
      await Promise.all(beds.map((bed) => bed.close()));
    },
  });
}

export const test = testWith((options?: TestbedOptions) => startTestbed(inject('access'), options));
