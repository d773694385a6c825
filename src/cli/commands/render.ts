import type { Command } from 'commander';
import { formatNotice } from '../../engine/notice.ts';
import { operatorFor, renderOffline } from '../../engine/render/offline.ts';
import { messageOf } from '../../kube/errors.ts';
import { groupOf } from '../../kube/kinds.ts';
import { nameOf } from '../../kube/object.ts';
import { checkKinds, readFiles } from '../documents.ts';
import { addEnvironmentFlags, type EnvironmentFlags, environmentOf, operatorsOf } from '../environment.ts';
import { addExamples, addFileFlags, addOutputFlag, type FileFlags } from '../flags.ts';
import { type ObjectFormat, printObjects } from '../objects.ts';
import type { Product } from '../product.ts';
import { complain } from '../terminal.ts';

interface Flags extends FileFlags, EnvironmentFlags {
  namespace?: string;
  strict?: boolean;
  output: ObjectFormat;
}

async function render(product: Product, flags: Flags): Promise<void> {
  const documents = await readFiles(flags);
  const all = documents.map(({ object }) => object);
  const groups = all.map(({ apiVersion }) => groupOf(apiVersion)).filter(Boolean);
  const operators = await operatorsOf(product, flags, groups);
  checkKinds(documents, operators);
  const rendered = [];
  let failed = false;
  for (const { object, source } of documents) {
    const operator = operatorFor(operators, object);
    if (!operator) continue;
    const subject = `${source}: ${nameOf(object)}`;
    try {
      const others = all.filter((other) => other !== object);
      const { objects, notices, warnings } = await renderOffline(
        operator,
        object,
        others,
        environmentOf(product, flags),
      );
      for (const notice of notices) complain('notice', `${subject}: ${formatNotice(notice)}`);
      for (const warning of warnings) complain('warning', `${subject}: ${warning}`);
      if (flags.strict && notices.length > 0) process.exitCode = 1;
      // Like the resource, its objects go to whichever namespace they are applied in.
      if (!object.metadata.namespace) for (const each of objects) each.metadata.namespace = undefined;
      rendered.push(...objects);
    } catch (error) {
      complain('error', `${subject}: ${messageOf(error)}`);
      failed = true;
    }
  }
  // Part of the objects, piped to a tool that prunes, would delete the rest.
  if (failed) process.exitCode = 1;
  else printObjects(rendered, flags.output);
}

export function define(command: Command, product: Product): void {
  addOutputFlag(addFileFlags(command), 'yaml', 'json', 'name')
    .description(
      'Print the objects for each resource in the files, with no cluster. Secrets, ConfigMaps and templates ' +
        'among the files are used as its inputs. Each field that takes no effect is named on standard error.',
    )
    .option('-n, --namespace <name>', 'the namespace of documents that name none')
    .option('--strict', 'exit with status 1 if there is a notice')
    .action((flags: Flags) => render(product, flags));
  addExamples(addEnvironmentFlags(command), 'render -f cache.yaml', 'render -f deploy/ -R --strict -o name');
}
