// One measurement of a case that needs a real node. main.ts runs it in namespaces of its own.
import { writeFileSync } from 'node:fs';
import { loadCase } from './case.ts';

const { name, contender, size, output } = JSON.parse(process.argv[2] ?? '');
writeFileSync(output, JSON.stringify(await (await loadCase(name)).measure(contender, size)));
process.exit();
