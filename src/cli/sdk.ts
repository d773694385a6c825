import type { Product } from './product.ts';

/** Runs this process's command line: `run`, `manifests`, `render`, `plan`, `status` and the actions. */
export async function runProgram(product: Product): Promise<void> {
  const [{ execute }, { operatorCommands }] = await Promise.all([
    import('./program.ts'),
    import('./commands.ts'),
  ]);
  await execute(product, operatorCommands);
}
