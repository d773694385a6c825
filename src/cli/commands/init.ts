import { exec } from 'node:child_process';
import { cpSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { type Command, InvalidArgumentError } from 'commander';
import metadata from '../../../package.json' with { type: 'json' };
import { addExamples } from '../flags.ts';
import { requireEmpty, writeFiles } from '../folder.ts';
import { withProgress } from '../terminal.ts';

interface Flags {
  kind: string;
  group: string;
  sdk?: string;
}

const PACKAGE = fileURLToPath(new URL('..', import.meta.resolve('keelson')));
const TOOLS = ['@types/node', 'esbuild', 'typescript'] as const;

function matching(pattern: RegExp, advice: string): (text: string) => string {
  return (text) => {
    if (pattern.test(text)) return text;
    throw new InvalidArgumentError(advice);
  };
}

function pluralOf(word: string): string {
  return /(?:[sxz]|[cs]h)$/.test(word) ? `${word}es` : `${word.replace(/(?<=[^aeiou])y$/, 'ie')}s`;
}

/** The template is a working project, whose own names stand for the user's. */
function templateFiles(name: string, { kind, group }: Flags): Record<string, string> {
  const singular = kind.toLowerCase();
  const words: Record<string, string> = {
    'my-operator': name,
    'example.com': group,
    Website: kind,
    websites: pluralOf(singular),
    website: singular,
  };
  const folder = join(PACKAGE, 'templates', 'operator');
  const fill = (path: string): string =>
    readFileSync(join(folder, path), 'utf8').replace(
      /my-operator|example\.com|Website|websites?/g,
      (word) => words[word] ?? word,
    );
  const paths = readdirSync(folder, { recursive: true, encoding: 'utf8' });
  return Object.fromEntries(
    paths.filter((path) => statSync(join(folder, path)).isFile()).map((path) => [path, fill(path)]),
  );
}

/** The SDK is in no registry, so the project gets a copy of this one, and builds anywhere. */
async function vendorSdk(folder: string): Promise<string> {
  // The demo and the tests build only the program.
  if (!existsSync(join(PACKAGE, metadata.exports['.'].types)))
    throw new Error(`the SDK's types are not built; run npm run build in ${PACKAGE}`);
  const stage = mkdtempSync(join(tmpdir(), 'keelson-init-'));
  try {
    for (const part of [...metadata.files, 'LICENSE'])
      cpSync(join(PACKAGE, part), join(stage, part), { recursive: true });
    writeFiles(stage, {
      'package.json': JSON.stringify({ ...metadata, scripts: undefined, devDependencies: undefined }),
    });
    await promisify(exec)('npm pack --silent', { cwd: stage });
    const tarball = `${metadata.name}-${metadata.version}.tgz`;
    cpSync(join(stage, tarball), resolve(folder, 'vendor', tarball));
    return `file:vendor/${tarball}`;
  } finally {
    rmSync(stage, { recursive: true });
  }
}

async function init(folder: string, flags: Flags): Promise<void> {
  const name =
    basename(resolve(folder))
      .toLowerCase()
      .replace(/[^a-z\d]+/g, '-')
      .slice(0, 40)
      .replace(/^-|-$/g, '') || 'operator';
  requireEmpty(folder);
  const keelson =
    flags.sdk ??
    (await withProgress((report) => {
      report('Copying the SDK');
      return vendorSdk(folder);
    }));
  const project = {
    name,
    version: '0.1.0',
    private: true,
    type: 'module',
    engines: metadata.engines,
    scripts: { cli: 'node src/main.ts', build: 'node build.js', test: 'tsc && node --test test/*.test.ts' },
    dependencies: { keelson },
    devDependencies: Object.fromEntries(TOOLS.map((tool) => [tool, metadata.devDependencies[tool]])),
  };
  const ignored = 'node_modules\ndist\n';
  writeFiles(folder, {
    ...templateFiles(name, flags),
    'package.json': `${JSON.stringify(project, null, 2)}\n`,
    '.gitignore': ignored,
    '.dockerignore': ignored,
  });
  console.log(
    `Created ${name} in ${folder}. Start with src/operator.ts, and in that folder run:\n\n  npm install\n  npm test`,
  );
}

export function define(command: Command): void {
  const kind = matching(/^[A-Z][A-Za-z\d]{0,49}$/, 'Use one word in CamelCase, such as Cache.');
  const group = matching(
    /^[a-z\d]+(?:-+[a-z\d]+)*(?:\.[a-z\d]+(?:-+[a-z\d]+)*)+$/,
    'Use a domain, such as db.example.com.',
  );
  command
    .argument('<folder>', 'a new or empty folder, which also names the program')
    .option('--kind <Kind>', "the resource's kind", kind, 'Website')
    .option('--group <domain>', "the resource's API group", group, 'example.com')
    .option('--sdk <source>', 'a git URL or tarball to install the SDK from (default: a copy in vendor/)')
    .action(init);
  addExamples(command, 'init cache-operator --kind Cache --group db.example.com');
}
