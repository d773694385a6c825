import { type Command, Option } from 'commander';
import { crdsOf } from '../../engine/schema/crd.ts';
import type { KubeObject } from '../../kube/object.ts';
import { addEnvironmentFlags, operatorsOf } from '../environment.ts';
import { addExamples, addOutputFlag, dnsLabel, dnsLabels, integer } from '../flags.ts';
import { argoHealthChecks } from '../install/argocd.ts';
import { type InstallFlags, installObjects, namespaceOf } from '../install/manifests.ts';
import { monitoringObjects } from '../install/monitoring.ts';
import { podDefaults } from '../install/objects.ts';
import { type ObjectFormat, printObjects } from '../objects.ts';
import type { Product } from '../product.ts';
import { complain } from '../terminal.ts';

interface Flags extends InstallFlags {
  crds?: boolean;
  monitoring?: boolean;
  argocd?: boolean;
  name: string;
  namespace?: string;
  output: ObjectFormat;
}

async function objectsOf(product: Product, flags: Flags): Promise<KubeObject[]> {
  const installation = { product, name: flags.name, namespace: flags.namespace ?? `${product.name}-system` };
  if (flags.crds) return crdsOf(await operatorsOf(product, flags));
  if (flags.argocd) return [argoHealthChecks(await operatorsOf(product, flags), flags.namespace)];
  if (flags.monitoring) return monitoringObjects(installation);
  // A namespace of the user's may hold their data, which deleting these objects must not touch.
  const own = flags.namespace ? [] : [namespaceOf(installation.namespace)];
  return [...own, ...(await installObjects(installation, flags))];
}

export function define(command: Command, product: Product): void {
  const instead = 'Instead of the operator:';
  addOutputFlag(command, 'yaml', 'json', 'name')
    .description(
      'Print what installs the operator. The CRDs come apart, so that uninstalling deletes no data.',
    )
    .option('--image <name>', 'the image that you built', `${product.name}:${product.version}`)
    .option(
      '-n, --namespace <name>',
      `an existing namespace (default: creates ${product.name}-system)`,
      dnsLabel,
    )
    .option('--name <name>', 'tells apart several installations', dnsLabel, product.name)
    .option('--replicas <count>', 'one leads, and the others stand by', integer(0, 9), podDefaults.replicas)
    .option('--watch-namespaces <names>', 'work, and hold rights, only in these (default: all)', dnsLabels)
    .option('--shards <names>', 'add a Deployment for each of these shards', dnsLabels)
    .addOption(new Option('--crds', 'the CRDs').helpGroup(instead).conflicts(['monitoring', 'argocd']))
    .addOption(
      new Option('--monitoring', 'a PodMonitor, alerts and a dashboard')
        .helpGroup(instead)
        .conflicts('argocd'),
    )
    .addOption(new Option('--argocd', "health checks, as keys of Argo CD's ConfigMap").helpGroup(instead))
    .action(async (flags: Flags) => {
      const objects = await objectsOf(product, flags);
      if (
        command.getOptionValueSource('image') === 'default' &&
        objects.some(({ kind }) => kind === 'Deployment')
      ) {
        complain('warning', `the image is ${flags.image}, which you must build; name yours with --image`);
      }
      printObjects(objects, flags.output);
    });
  addExamples(
    addEnvironmentFlags(command, 'operatorNamespace'),
    'manifests --crds | kubectl apply --server-side --force-conflicts -f -',
    `manifests --image registry.example/${product.name}:${product.version} | kubectl apply -f -`,
  );
}
