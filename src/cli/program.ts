import { Command, CommanderError } from 'commander';
import { hasCode, messageOf } from '../kube/errors.ts';
import type { CommandEntry } from './commands.ts';
import type { Product } from './product.ts';
import { complain } from './terminal.ts';

const UNREACHABLE = /^(?:ECONN|ENOTFOUND|EAI_AGAIN|E\w+UNREACH|ETIMEDOUT|UND_ERR_(?:\w+_TIMEOUT|SOCKET))/;

function explain(error: unknown): string {
  if (hasCode(error, 401)) return 'the API server refused your credentials; log in again, or check --context';
  const { code = '' } = error as NodeJS.ErrnoException;
  if (!UNREACHABLE.test(code)) return messageOf(error);
  return `cannot reach the cluster (${(error as Error).message || code}); check --context and --kubeconfig`;
}

/** Runs the command line of this process. */
export async function execute(product: Product, commands: Record<string, CommandEntry>): Promise<void> {
  const words = process.argv.slice(2);
  const position = words.findIndex((word) => Object.hasOwn(commands, word));
  const chosen = words[position] ?? '';
  // As with kubectl, flags may come before the command.
  if (position > 0 && words[0]?.startsWith('-')) words.unshift(...words.splice(position, 1));

  // A reader such as `head` may stop early.
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') throw error;
    process.exit();
  });

  const program = new Command(product.name)
    .description(product.description)
    .version(product.version, '--version', 'print the version')
    .helpOption('-h, --help', 'show help')
    .helpCommand(false)
    .enablePositionalOptions()
    .exitOverride()
    .addHelpText('after', `\nSee "${product.name} COMMAND --help" for a command's flags and examples.`);
  try {
    for (const [name, { group, summary, load }] of Object.entries(commands)) {
      const command = program
        .command(name)
        .summary(summary)
        .description(`${summary}.`)
        .helpGroup(`${group}:`);
      if (name === chosen) (await load()).define(command, product);
    }
    const asksForHelp = words.length === 0 || words[0] === 'help';
    await program.parseAsync(asksForHelp ? [...words.slice(1), '--help'] : words, { from: 'user' });
  } catch (error) {
    if (error instanceof CommanderError && error.exitCode === 0) return;
    if (!(error instanceof CommanderError)) complain('error', explain(error));
    process.exitCode = commands[chosen]?.errorStatus ?? 1;
  }
}
