// Runs the *.node.test.ts files. Arguments go to vitest.
import { enclose } from './enclose.ts';

process.exitCode = await enclose([
  'node_modules/vitest/vitest.mjs',
  'run',
  '--config=test/support/real-node/vitest.config.ts',
  ...process.argv.slice(2),
]);
