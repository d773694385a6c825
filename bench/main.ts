import { readdirSync, readFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { join } from 'node:path';
import { Argument, InvalidArgumentError, program } from 'commander';
import { scratchFolder } from '../src/sandbox/process.ts';
import { enclose } from '../test/support/real-node/enclose.ts';
import { type Case, type Contender, type Figures, loadCase } from './case.ts';
import { keelson } from './lab.ts';
import { type Runs, summarize, table } from './report.ts';

const names = readdirSync(new URL('cases', import.meta.url)).map((file) => file.replace(/\.ts$/, ''));

function count(text: string): number {
  if (!/^[1-9]\d{0,4}$/.test(text)) throw new InvalidArgumentError('Give a whole number from 1 to 99999.');
  return Number(text);
}

function peer(text: string, earlier: Contender[] = []): Contender[] {
  const [, name, command] = /^([\w-]+)=(.+)$/.exec(text) ?? [];
  if (!name || !command) throw new InvalidArgumentError('Write it as NAME=COMMAND.');
  if ([keelson, ...earlier].some((other) => other.name === name))
    throw new InvalidArgumentError('That name is taken.');
  return [...earlier, { name, command }];
}

async function measureEnclosed(name: string, contender: Contender, size: number): Promise<Figures> {
  const scratch = scratchFolder();
  const output = join(scratch.path, 'figures.json');
  const status = await enclose(['bench/enclosed.ts', JSON.stringify({ name, contender, size, output })]);
  if (status !== 0) throw new Error(`${name} failed for ${contender.name}.`);
  const figures = JSON.parse(readFileSync(output, 'utf8'));
  await scratch.remove();
  return figures;
}

async function measure(
  name: string,
  bench: Case,
  size: number,
  runs: number,
  peers: Contender[],
): Promise<Runs> {
  const entrants = [keelson, ...(bench.keelsonOnly ? [] : peers)].map((contender) => ({
    name: contender.name,
    measure: (size: number) =>
      bench.realNode ? measureEnclosed(name, contender, size) : bench.measure(contender, size),
  }));
  entrants.push(...Object.entries(bench.floors ?? {}).map(([name, measure]) => ({ name, measure })));
  const results: Runs = new Map(entrants.map((entrant) => [entrant.name, []]));
  for (let run = 1; run <= runs; run++) {
    // The order alternates, so that a machine which grows busier favours no one.
    for (const entrant of run % 2 ? entrants : entrants.toReversed()) {
      console.error(`${name}: ${entrant.name}, run ${run} of ${runs}`);
      results.get(entrant.name)?.push(await entrant.measure(size));
    }
  }
  return results;
}

program
  .name('npm run bench --')
  .description('Measure Keelson, and any peers, on a real control plane. It needs Linux.')
  .addArgument(new Argument('[cases...]', 'the cases to run').choices(names).default(['cold-start']))
  .option('--size <count>', "how large a case is (default: the case's own)", count)
  .option('--runs <count>', 'how many runs to take the median of', count, 3)
  .option('--peer <name=command>', 'also measure this operator, which gets KUBECONFIG; repeatable', peer)
  .option('--json', 'print one line of JSON for each case')
  .action(
    async (chosen: string[], flags: { size?: number; runs: number; peer?: Contender[]; json?: boolean }) => {
      const machine = `${cpus().length} cores of ${cpus()[0]?.model}, Node ${process.versions.node}`;
      for (const name of chosen) {
        const bench = await loadCase(name);
        const size = flags.size ?? bench.size;
        const results = summarize(await measure(name, bench, size, flags.runs, flags.peer ?? []));
        const title = `${name}: ${bench.summary}\nSize ${size}, ${flags.runs} runs, on ${machine}`;
        console.log(
          flags.json
            ? JSON.stringify({ case: name, size, machine, results })
            : `\n${title}\n\n${table(results)}\n`,
        );
      }
    },
  );
await program.parseAsync();
