import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { afterAll, inject } from 'vitest';
import { readManifests } from '../../src/kube/manifest.ts';
import { scratchFolder } from '../../src/sandbox/process.ts';
import { type VerifyOptions, verify } from '../../src/verify/verify.ts';
import type { Fault } from './widget-operator.ts';

const here = (file: string) => fileURLToPath(new URL(file, import.meta.url));
const objectsIn = async (file: string) => (await readManifests([file])).map(({ object }) => object);

export const files = { crd: here('widget-crd.yaml'), widget: here('widget.yaml') };
export const scratch = scratchFolder();
afterAll(() => scratch.remove());

// Each test starts the operator several times, and a bundle starts in a fraction of the time.
export const operator = join(scratch.path, 'operator.mjs');
await build({
  entryPoints: [here('widget-operator.ts')],
  outfile: operator,
  bundle: true,
  format: 'esm',
  platform: 'node',
  banner: { js: "const require = (await import('node:module')).createRequire(import.meta.url);" },
});

export async function verifyWidgets(fault: Fault, options: Partial<VerifyOptions> = {}) {
  return verify({
    access: inject('access'),
    crds: await objectsIn(files.crd),
    objects: await objectsIn(files.widget),
    command: [process.execPath, operator, fault],
    patienceMs: 4000,
    ...options,
  });
}
