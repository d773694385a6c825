import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Command } from 'commander';
import { addExamples } from '../flags.ts';
import { requireEmpty, writeFiles } from '../folder.ts';
import { chartFiles } from '../install/chart.ts';
import type { Product } from '../product.ts';

export function define(command: Command, product: Product): void {
  command
    .description('Write a Helm chart that installs the same objects as "manifests".')
    .argument('<folder>', 'a new or empty folder, or one that this command wrote')
    .option('--image <name>', 'the default image', `${product.name}:${product.version}`)
    .action(async (folder: string, { image }: { image: string }) => {
      if (!existsSync(join(folder, 'rules.json'))) requireEmpty(folder);
      writeFiles(folder, await chartFiles(product, image));
      console.log(`Wrote the chart to ${folder}. Its values.yaml lists the settings.`);
    });
  addExamples(
    command,
    `chart ./chart && helm install ${product.name} ./chart -n ${product.name}-system --create-namespace`,
  );
}
