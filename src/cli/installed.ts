import { Command } from 'commander';
import type { Client } from '../kube/client.ts';
import { hasCode } from '../kube/errors.ts';
import { kinds } from '../kube/kinds.ts';
import { addEnvironmentFlags, type EnvironmentFlags, podLabels } from './environment.ts';
import { commaList } from './flags.ts';
import type { Product } from './product.ts';

/** The flags that the installed operator runs with, if one watches `namespace` and the user may see it. */
export async function installedFlags(
  client: Client,
  product: Product,
  namespace: string,
): Promise<EnvironmentFlags> {
  const labelSelector = Object.entries(podLabels(product))
    .map((label) => label.join('='))
    .join();
  const deployments = await client.list(kinds.Deployment, { labelSelector }).catch((error) => {
    if (hasCode(error, 403)) return [];
    throw error;
  });
  for (const { metadata, spec } of deployments) {
    const parser = addEnvironmentFlags(new Command(), 'operatorNamespace', 'operators').exitOverride();
    parser.option('--watch-namespaces <names>', '', commaList);
    parser.parseOptions(spec.template.spec?.containers[0]?.args ?? []);
    const { watchNamespaces = [namespace], ...flags } = parser.opts();
    if (watchNamespaces.includes(namespace)) return { ...flags, operatorNamespace: metadata.namespace };
  }
  return {};
}
