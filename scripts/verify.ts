// Verifies Keelson's own operators: all of them and every test, unless the arguments choose.
import { mkdirSync, writeFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { paint, printable } from '../src/cli/terminal.ts';
import { toHtml } from '../src/verify/report/html.ts';
import { toText } from '../src/verify/report/text.ts';
import { exitStatusOf } from '../src/verify/result.ts';
import { OWN, verifyOwn } from '../test/verify/own-operators.ts';

const text = { type: 'string' } as const;
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    only: text,
    skip: text,
    share: { ...text, default: '1' },
    seed: { ...text, default: '1' },
    jobs: { ...text, default: '4' },
  },
});

mkdirSync('reports', { recursive: true });
for (const name of positionals.length > 0 ? positionals : Object.keys(OWN)) {
  const report = await verifyOwn(name, {
    only: values.only?.split(','),
    skip: values.skip?.split(','),
    share: Number(values.share),
    seed: Number(values.seed),
    jobs: Number(values.jobs),
    onResult: ({ id, outcome }, left) => console.error(`${name}: ${outcome} ${id} (${left} left)`),
  });
  writeFileSync(`reports/${name}.html`, toHtml(report));
  writeFileSync(`reports/${name}.json`, JSON.stringify(report));
  console.log(toText(report, (style, words) => paint(style, printable(words)), printable));
  process.exitCode ||= exitStatusOf(report);
}
