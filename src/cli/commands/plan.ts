import type { Command } from 'commander';
import pMap from 'p-map';
import { kindOf, type Operator } from '../../engine/operator.ts';
import { hasChanges, isDisruptive, type Preview } from '../../engine/preview/format.ts';
import { type PreviewRequest, preview } from '../../engine/preview/preview.ts';
import { proposedResource } from '../../engine/preview/proposal.ts';
import { Snapshot } from '../../engine/preview/snapshot.ts';
import { operatorFor } from '../../engine/render/offline.ts';
import type { Client } from '../../kube/client.ts';
import { isKind, kinds } from '../../kube/kinds.ts';
import { keyOf } from '../../kube/object.ts';
import { withCluster } from '../cluster.ts';
import { readDocuments } from '../documents.ts';
import { addEnvironmentFlags, type EnvironmentFlags, environmentOf, operatorsOf } from '../environment.ts';
import {
  addClusterFlags,
  addExamples,
  addFileFlags,
  addOutputFlag,
  type ClusterFlags,
  type FileFlags,
} from '../flags.ts';
import { installedFlags } from '../installed.ts';
import { planText } from '../plan-text.ts';
import type { Product } from '../product.ts';
import { find, parseTargets } from '../targets.ts';
import { printJson } from '../terminal.ts';

interface Flags extends ClusterFlags, FileFlags, EnvironmentFlags {
  allNamespaces?: boolean;
  failOnDisruption?: boolean;
  output: 'text' | 'json';
}

type Subject = Pick<PreviewRequest, 'operator' | 'resource' | 'stored' | 'documents'>;

async function fromFiles(
  client: Client,
  operators: Operator[],
  flags: Flags,
  home: string,
): Promise<Subject[]> {
  const objects = (await readDocuments(flags, operators)).map(({ object }) => object);
  for (const { metadata } of objects) metadata.namespace ||= home;
  const subjects = await pMap(operators, async (operator) => {
    const own = objects.filter((object) => operatorFor(operators, object) === operator);
    const inputKinds = [kinds.Secret, kinds.ConfigMap, ...(operator.reads ?? []).map(({ kind }) => kind)];
    const documents = objects.filter((object) => inputKinds.some((kind) => isKind(object, kind)));
    const namespaces = [...new Set(own.map(({ metadata }) => metadata.namespace))];
    const lists = await pMap(
      namespaces,
      (namespace) => client.list(kindOf(operator.api), { namespace, limit: 2000 }),
      { concurrency: 8 },
    );
    const stored = new Map(lists.flat().map((resource) => [keyOf(resource.metadata), resource]));
    return own.map((document) => {
      const live = stored.get(keyOf(document.metadata));
      return {
        operator,
        documents,
        stored: live,
        resource: proposedResource(document, live, document.metadata.namespace ?? home),
      };
    });
  });
  return subjects.flat();
}

async function fromCluster(
  client: Client,
  operators: Operator[],
  words: string[],
  namespace: string | undefined,
): Promise<Subject[]> {
  const listings = await Promise.all(
    parseTargets(operators, words).map((target) => find(client, target, { namespace })),
  );
  return listings.flatMap(({ found }) =>
    found.map((each) => ({ ...each, stored: each.resource, documents: [] })),
  );
}

function exitStatus(previews: Preview[], { failOnDisruption }: Flags): number {
  if (previews.some(({ error }) => error)) return 2;
  return failOnDisruption ? 3 * Number(previews.some(isDisruptive)) : Number(previews.some(hasChanges));
}

async function plan(
  product: Product,
  words: string[],
  given: Flags,
  client: Client,
  home: string,
): Promise<void> {
  if (given.filename && words.length > 0)
    throw new Error('give either files or the names of resources, not both');
  const flags = { ...(await installedFlags(client, product, home)), ...given };
  const operators = await operatorsOf(product, flags);
  const subjects = await (flags.filename
    ? fromFiles(client, operators, flags, home)
    : fromCluster(client, operators, words, flags.allNamespaces ? undefined : home));
  const common = { snapshot: new Snapshot(client), environment: environmentOf(product, flags) };
  const previewOf = (subject: Subject): Promise<Preview> =>
    preview({
      ...subject,
      ...common,
      scope: flags.allNamespaces ? undefined : subject.resource.metadata.namespace,
    });
  const previews = await pMap(subjects, previewOf, { concurrency: 8 });

  if (flags.output === 'json') printJson({ resources: previews });
  else process.stdout.write(planText(previews));
  process.exitCode = exitStatus(previews, flags);
}

export function define(command: Command, product: Product): void {
  addOutputFlag(addFileFlags(addClusterFlags(command)), 'text', 'json')
    .description(
      'Show what the operator would do for the resources in the files, or else for those in the cluster: which ' +
        'fields change, which pods restart and why, and what is replaced, kept or refused. Nothing is stored. ' +
        'The exit status is 0 for no change, 1 for changes and 2 for an error.',
    )
    .argument('[resource...]', 'KIND, KIND/NAME or NAME; all by default')
    .option('-A, --all-namespaces', 'look in every namespace')
    .option(
      '--fail-on-disruption',
      'exit with 3 if a pod would stop or an object be replaced, and else with 0',
    )
    .action((words: string[], flags: Flags) =>
      withCluster(flags, (client, home) => plan(product, words, flags, client, home)),
    );
  addExamples(
    addEnvironmentFlags(command),
    'plan -f cache.yaml',
    'plan -f deploy/ -R --fail-on-disruption',
    'plan -A -o json',
  );
}
