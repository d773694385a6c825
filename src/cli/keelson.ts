#!/usr/bin/env node
import metadata from '../../package.json' with { type: 'json' };
import { loadOperators } from '../operators/catalog.ts';
import { operatorCommands } from './commands.ts';
import { execute } from './program.ts';

await execute(
  {
    name: 'keelson',
    version: metadata.version,
    description: 'One Kubernetes operator for stateful services.',
    operators: loadOperators,
  },
  {
    ...operatorCommands,
    sandbox: {
      group: 'Develop',
      summary: 'Run a throwaway local cluster',
      load: () => import('./commands/sandbox.ts'),
    },
    init: {
      group: 'Develop',
      summary: 'Start a new operator project on the SDK',
      load: () => import('./commands/init.ts'),
    },
    verify: {
      group: 'Develop',
      summary: 'Test any operator, in any language, for the faults that hurt its users',
      load: () => import('./commands/verify.ts'),
      errorStatus: 2,
    },
  },
);
