import { expect } from 'vitest';
import type { Bed } from '../index.ts';
import { KEELSON } from './images.ts';

/**
 * Runs Keelson as restricted pods, from its own manifests and so with only its own rights. The returned function
 * checks that those were enough, and stops it.
 */
export async function install(bed: Omit<Bed, 'node'>, name: string, ...flags: string[]) {
  const manifests = await bed.cli(['manifests', '--image', KEELSON, '--name', name, ...flags]);
  const applied = await bed.kubectl(['apply', '--server-side', '-f', '-'], { input: manifests.stdout });
  expect(applied).toMatchObject({ code: 0, stderr: '' });
  const inSystem = async (...args: string[]) => {
    const { code, stdout, stderr } = await bed.kubectl(['--namespace=keelson-system', ...args]);
    expect(code, stderr).toBe(0);
    return stdout;
  };
  expect(await inSystem('get', 'namespace/keelson-system', '--show-labels')).toContain('enforce=restricted');
  await inSystem('rollout', 'status', `deployment/${name}`, '--timeout=120s');

  return async () => {
    const writes = await bed.writes({ userAgent: 'keelson' });
    expect(new Set(writes.map(({ user }) => user))).toEqual(
      new Set([`system:serviceaccount:keelson-system:${name}`]),
    );
    expect(writes.filter(({ code }) => code === 403)).toEqual([]);
    const log = await inSystem('logs', `--selector=app.kubernetes.io/component=${name}`, '--tail=-1');
    expect(log).toContain(bed.namespace);
    expect(log).not.toContain('forbidden');
    await inSystem('delete', `deployment/${name}`, '--cascade=foreground');
  };
}
