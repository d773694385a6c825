import { writeFile } from 'node:fs/promises';
import { parse, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { type Command, InvalidArgumentError } from 'commander';
import { readManifests, readText } from '../../kube/manifest.ts';
import { isRecord, type KubeObject } from '../../kube/object.ts';
import { parseYaml } from '../../kube/yaml.ts';
import { dragonflyStandIn } from '../../sandbox/dragonfly/program.ts';
import type { PodPrograms } from '../../sandbox/program.ts';
import { toHtml } from '../../verify/report/html.ts';
import { toJunit } from '../../verify/report/junit.ts';
import { toText } from '../../verify/report/text.ts';
import { exitStatusOf, type Report } from '../../verify/result.ts';
import type { Changes } from '../../verify/spec/stories.ts';
import { PATIENCE_MS, verify } from '../../verify/verify.ts';
import { addExamples, addOutputFlag, commaList, duration, repeated } from '../flags.ts';
import { addPodFlag } from '../pod-flag.ts';
import { paint, printable, printJson, withProgress } from '../terminal.ts';

interface Flags {
  crd: string[];
  filename: string[];
  change?: string[];
  pod?: PodPrograms;
  programs?: string;
  only?: string[];
  skip?: string[];
  share: number;
  seed: number;
  jobs: number;
  patience: number;
  output: 'text' | 'json';
  json?: string;
  junit?: string;
  html?: string;
}

const FILES = {
  json: (report: Report) => `${JSON.stringify(report, null, 2)}\n`,
  junit: toJunit,
  html: toHtml,
};

function number(isValid: (value: number) => boolean, advice: string): (text: string) => number {
  return (text) => {
    if (text.trim() === '' || !isValid(Number(text))) throw new InvalidArgumentError(advice);
    return Number(text);
  };
}

const share = number((value) => value > 0 && value <= 1, 'Give a number above 0 and up to 1.');
const seed = number(Number.isSafeInteger, 'Give a whole number.');
const jobs = number((value) => Number.isInteger(value) && value >= 1 && value <= 64, 'Give 1 to 64.');

function patience(text: string): number {
  if (duration(text) < 1000) throw new InvalidArgumentError('Give at least 1s.');
  return duration(text);
}

async function readObjects(paths: string[]): Promise<KubeObject[]> {
  return (await readManifests(paths)).map(({ object }) => object);
}

async function readChanges(files: string[] = []): Promise<Changes> {
  const changes: Changes = {};
  for (const file of files) {
    const [patch, ...more] = parseYaml(await readText(file), file).map(({ value }) => value);
    if (!isRecord(patch) || !isRecord(patch.spec) || more.length > 0) {
      throw new Error(`${file}: a change is one document, with the fields to change under "spec"`);
    }
    changes[parse(file).name] = patch.spec;
  }
  return changes;
}

async function loadPrograms({ programs: file, pod }: Flags): Promise<PodPrograms> {
  const loaded: unknown = file ? (await import(pathToFileURL(resolve(file)).href)).default : {};
  if (!isRecord(loaded) || Object.values(loaded).some((program) => typeof program !== 'function')) {
    throw new Error(`${file}: its default export must map images to functions`);
  }
  return { dragonfly: dragonflyStandIn, ...(loaded as PodPrograms), ...pod };
}

function quoted(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`;
}

/** The flags that decide how a test goes, as opposed to which tests run and how they are reported. */
const SETTING = ['crd', 'filename', 'change', 'pod', 'programs', 'patience'];

async function run(operator: string[], flags: Flags, setting: string[]): Promise<void> {
  const [crds, objects] = [await readObjects(flags.crd), await readObjects(flags.filename)];
  const [changes, programs] = [await readChanges(flags.change), await loadPrograms(flags)];
  const files = Object.entries(FILES).flatMap(([flag, format]) => {
    const path = flags[flag as keyof typeof FILES];
    return path ? [{ path, format }] : [];
  });
  // A path that cannot be written should not cost a whole run, nor an earlier report pass for this one.
  for (const { path } of files) await writeFile(path, '');

  let [done, failed] = [0, 0];
  const report = await withProgress((show) => {
    show('Learning how the operator behaves undisturbed');
    return verify({
      ...flags,
      crds,
      objects,
      changes,
      programs,
      command: operator,
      patienceMs: flags.patience,
      repeat: (id) =>
        ['keelson', 'verify', ...setting, '--only', id, '--', ...operator].map(quoted).join(' '),
      onFetch: (packages) => show(`Fetching ${packages.join(', ')}`),
      onResult({ id, outcome }, left) {
        if (outcome === 'failed') failed++;
        show(`[${++done}/${done + left}${failed ? `, ${failed} failed` : ''}] ${outcome} ${id}`);
      },
    });
  });
  for (const { path, format } of files) await writeFile(path, format(report));
  if (flags.output === 'json') printJson(report);
  else process.stdout.write(toText(report, (style, text) => paint(style, printable(text)), printable));
  process.exitCode = exitStatusOf(report);
}

export function define(command: Command): void {
  const setting: string[] = [];
  for (const flag of SETTING) command.on(`option:${flag}`, (text) => setting.push(`--${flag}`, text));
  command
    .usage('--crd <path> -f <path> [options] -- <command...>')
    .argument('<command...>', 'runs the operator; it gets KUBECONFIG')
    .requiredOption('--crd <path>', "a file or folder with the operator's CRDs; may be repeated", repeated)
    .requiredOption(
      '-f, --filename <path>',
      'the resource to test, and what it needs; may be repeated',
      repeated,
    )
    .option('--change <file>', 'a merge patch of the resource to try as well; may be repeated', repeated)
    .option('--programs <file>', 'a JavaScript module that exports pod programs by image')
    .option('--only <ids>', 'run only these checks or tests', commaList)
    .option('--skip <ids>', 'leave out these checks or tests', commaList)
    .option('--share <part>', "run this part of each check's tests", share, 1)
    .option('--seed <number>', 'decides which part', seed, 1)
    .option('-j, --jobs <count>', 'tests at once, each with a copy of the operator', jobs, 1)
    .addOption(
      command
        .createOption('--patience <duration>', 'a silence this long means that the operator has finished')
        .argParser(patience)
        .default(PATIENCE_MS, `${PATIENCE_MS / 1000}s`),
    );
  addOutputFlag(addPodFlag(command), 'text', 'json')
    .option('--json <file>', 'also write the report as JSON')
    .option('--junit <file>', 'also write it as JUnit XML')
    .option('--html <file>', 'also write it as one HTML page')
    .addHelpText('after', '\nExit status: 0 if it found nothing, 1 for findings, 2 if it could not run.')
    .action((operator: string[], flags: Flags) => run(operator, flags, setting));
  addExamples(
    command,
    'verify --crd config/crd/bases -f sample.yaml --html report.html -- bin/manager',
    'verify --crd crd.yaml -f sample.yaml --only crashes/scale-up,rest -- python operator.py',
  );
}
