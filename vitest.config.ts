import { defineConfig } from 'vitest/config';

const patient = { testTimeout: 180_000, hookTimeout: 180_000 };
const onCluster = { globalSetup: 'test/support/global-setup.ts', ...patient };

export default defineConfig({
  test: {
    // Stories mostly wait, so even a small machine has room for a few files at once.
    maxWorkers: 3,
    projects: [
      { test: { name: 'unit', include: ['src/**/*.test.ts'], testTimeout: 60_000 } },
      {
        test: {
          name: 'cluster',
          include: ['test/**/*.test.ts'],
          exclude: ['test/**/*.slow.test.ts', 'test/**/*.node.test.ts'],
          ...onCluster,
        },
      },
      { test: { name: 'examples', include: ['examples/**/*.test.ts'], ...patient } },
      { test: { name: 'soak', include: ['test/soak/*.soak.ts'], testTimeout: 0 } },
      { test: { name: 'slow', include: ['test/**/*.slow.test.ts'], exclude: ['test/verify'], ...onCluster } },
      {
        // Each of these files starts operators by the dozen, and starves whatever runs beside it.
        test: {
          name: 'verify',
          include: ['test/verify/*.slow.test.ts'],
          maxWorkers: 1,
          sequence: { groupOrder: 1 },
          ...onCluster,
        },
      },
      { test: { name: 'exhaustive', include: ['test/**/*.exhaustive.ts'], ...onCluster, testTimeout: 0 } },
    ],
  },
});
