import type { Command } from 'commander';
import type { Client } from '../../kube/client.ts';
import { withCluster } from '../cluster.ts';
import { addClusterFlags, addExamples, addOutputFlag, type ClusterFlags } from '../flags.ts';
import { follow } from '../follow.ts';
import { ownedObjects } from '../owned.ts';
import type { Product } from '../product.ts';
import { type Report, reportOf } from '../report.ts';
import { type Found, find, nameSelector, parseTargets } from '../targets.ts';
import { printJson, redraw } from '../terminal.ts';
import { summaryOf, treeOf } from '../tree.ts';

interface Flags extends ClusterFlags {
  allNamespaces?: boolean;
  selector?: string;
  watch?: boolean;
  objects?: boolean;
  output: 'tree' | 'json';
}

/** Up to this many resources are shown with their objects, which take further requests. */
const FEW = 20;

async function reportsOf(
  client: Client,
  all: Found[],
  { objects = all.length <= FEW }: Flags,
): Promise<Report[]> {
  const owned = objects ? await ownedObjects(client, all) : undefined;
  return all.map((found) => ({ ...reportOf(found), objects: owned?.get(found) }));
}

/** Returns a function that is given all reports each time, and prints those that changed. */
function changePrinter(format: (report: Report) => string): (reports: Report[]) => void {
  let earlier = new Map<string, Report>();
  return (reports) => {
    const now = new Map(
      reports.map((report) => [`${report.kind}/${report.namespace}/${report.name}`, report]),
    );
    for (const [key, report] of now) {
      const before = earlier.get(key);
      if (!before || format(before) !== format(report)) process.stdout.write(format(report));
    }
    for (const [key, { kind, namespace, name }] of earlier) {
      const deleted: Report = {
        kind,
        namespace,
        name,
        state: 'Deleted',
        message: '',
        approvals: [],
        members: [],
      };
      if (!now.has(key)) process.stdout.write(format(deleted));
    }
    earlier = now;
  };
}

async function status(
  product: Product,
  client: Client,
  namespace: string | undefined,
  words: string[],
  flags: Flags,
): Promise<void> {
  const scope = { namespace, labelSelector: flags.selector };
  const targets = parseTargets(await product.operators(), words);
  const listings = await Promise.all(
    targets.map(async (target) => ({ target, ...(await find(client, target, scope)) })),
  );
  const tree = (report: Report): string => treeOf(report, product.name, !namespace);
  if (!flags.watch) {
    const reports = await reportsOf(
      client,
      listings.flatMap(({ found }) => found),
      flags,
    );
    if (flags.output === 'json') return printJson({ items: reports });
    process.stdout.write(reports.map(tree).join(''));
    if (reports.length !== 1) process.stderr.write(summaryOf(reports, namespace));
    return;
  }
  const watches = listings.flatMap(({ target, listed }) =>
    listed.map((operator) => ({ operator, scope: { ...scope, fieldSelector: nameSelector(target) } })),
  );
  const show =
    flags.output === 'tree' && process.stdout.isTTY
      ? (reports: Report[]): void => redraw(summaryOf(reports, namespace) + reports.map(tree).join(''))
      : changePrinter(flags.output === 'json' ? (report) => `${JSON.stringify(report)}\n` : tree);
  // A watch outlasts a failed request, after which it shows no objects until the next change.
  for await (const all of follow(client, watches))
    show(await reportsOf(client, all, flags).catch(() => all.map(reportOf)));
}

export function define(command: Command, product: Product): void {
  addOutputFlag(addClusterFlags(command), 'tree', 'json')
    .argument('[resource...]', 'KIND, KIND/NAME, KIND NAME or NAME (default: all)')
    .option('-A, --all-namespaces', 'look in every namespace')
    .option('-l, --selector <labels>', 'only resources with these labels')
    .option('-w, --watch', 'keep showing changes')
    .option('--objects', `list the objects too (default: for up to ${FEW} resources)`)
    .option('--no-objects', 'never list them')
    .action((words: string[], flags: Flags) =>
      withCluster(flags, (client, namespace) =>
        status(product, client, flags.allNamespaces ? undefined : namespace, words, flags),
      ),
    );
  addExamples(command, 'status', 'status cache -w', 'status -A -o json');
}
