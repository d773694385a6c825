import { execFileSync } from 'node:child_process';
import { type Case, median } from '../case.ts';

function timeNode(args: string[], expected: string, times: number): number {
  const samples = Array.from({ length: times }, () => {
    const startedAt = performance.now();
    const printed = execFileSync(process.execPath, args, { encoding: 'utf8' });
    if (!printed.includes(expected)) throw new Error(`node ${args.join(' ')} did not print ${expected}.`);
    return performance.now() - startedAt;
  });
  return median(samples);
}

export default {
  summary: 'the time of two commands that need no cluster, each run SIZE times',
  size: 15,
  keelsonOnly: true,
  measure: async (_, size) => ({
    '--help, ms': timeNode(['dist/keelson.js', '--help'], 'Usage', size),
    'render, ms': timeNode(
      ['dist/keelson.js', 'render', '-f', 'examples/dragonfly.yaml'],
      'StatefulSet',
      size,
    ),
  }),
  floors: {
    'bare Node.js': async (size) => {
      const ms = timeNode(['-p', '"started"'], 'started', size);
      return { '--help, ms': ms, 'render, ms': ms };
    },
  },
} satisfies Case;
