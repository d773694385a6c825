import { runProgram } from 'keelson';
import { valkey } from './operator.ts';

await runProgram({
  name: 'valkey-operator',
  version: '0.1.0',
  description: 'Runs replicated Valkey.',
  operators: () => [valkey],
});
