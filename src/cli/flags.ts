import { type Command, InvalidArgumentError, Option } from 'commander';
import type { ConnectionFlags } from '../kube/kubeconfig.ts';

export interface ClusterFlags extends ConnectionFlags {
  namespace?: string;
}

export interface FileFlags {
  filename?: string[];
  recursive?: boolean;
}

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
const LONGEST_MS = 500 * 3_600_000;

/** Parses a flag that may be given several times. */
export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** Parses a flag that may be given several times, each time with values separated by commas. */
export function commaList(value: string, earlier: string[] = []): string[] {
  const values = value.split(',').map((item) => item.trim());
  if (values.includes('')) throw new InvalidArgumentError('Give names separated by commas.');
  return [...new Set([...earlier, ...values])];
}

/** Parses a duration such as `90s` or `1h30m` to milliseconds. */
export function duration(text: string): number {
  if (!/^(?:\d+(?:\.\d+)?(?:ms|s|m|h))+$/.test(text)) {
    throw new InvalidArgumentError('Give a duration such as 30s, 5m or 1h30m.');
  }
  const parts = [...text.matchAll(/([\d.]+)(\D+?s?)(?=\d|$)/g)];
  const ms = parts.reduce((sum, [, count, unit = '']) => sum + Number(count) * (UNIT_MS[unit] ?? 0), 0);
  if (ms > LONGEST_MS) throw new InvalidArgumentError('Give at most 500h.');
  return ms;
}

export function addConnectionFlags(command: Command): Command {
  const options = [
    new Option('--kubeconfig <file>', 'the kubeconfig to use'),
    new Option('--context <name>', 'the kubeconfig context to use'),
    new Option('--as <user>', 'the user to impersonate'),
    new Option('--as-group <group>', 'a group to impersonate; may be repeated').argParser(repeated),
  ];
  for (const option of options) command.addOption(option.helpGroup('Cluster:'));
  return command;
}

/** Adds the flags of `ClusterFlags`. */
export function addClusterFlags(command: Command): Command {
  return addConnectionFlags(command).option(
    '-n, --namespace <name>',
    "the namespace (default: the context's)",
  );
}

/** Adds the flags of `FileFlags`. */
export function addFileFlags(command: Command): Command {
  return command
    .option('-f, --filename <path>', 'a file, a folder, or - for standard input; may be repeated', repeated)
    .option('-R, --recursive', 'read subfolders too');
}

/** Adds `-o`. The first format is the default. */
export function addOutputFlag(command: Command, ...formats: string[]): Command {
  const option = new Option('-o, --output <format>', 'how to print').choices(formats).default(formats[0]);
  return command.addOption(option);
}

/** Adds command lines to the help, each without the program's name. */
export function addExamples(command: Command, ...examples: string[]): Command {
  const lines = examples.map((example) => `  ${command.parent?.name()} ${example}`);
  return command.addHelpText('after', `\nExamples:\n${lines.join('\n')}`);
}

/** Parses a name that Kubernetes takes for a namespace, a Lease or a label's value. */
export function dnsLabel(text: string): string {
  if (/^[a-z\d](?:[-a-z\d]{0,61}[a-z\d])?$/.test(text)) return text;
  throw new InvalidArgumentError('Use at most 63 lower-case letters, digits and dashes.');
}

export function dnsLabels(text: string, earlier?: string[]): string[] {
  return commaList(text, earlier).map(dnsLabel);
}

export function integer(least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
  };
}
