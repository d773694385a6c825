import { runProgram } from 'keelson';
import { operator } from './operator.ts';

await runProgram({
  name: 'my-operator',
  version: '0.1.0',
  description: 'Runs Website resources.',
  operators: () => [operator],
});
