import { fileURLToPath } from 'node:url';
import { crdsOf } from '../../src/engine/schema/crd.ts';
import { readManifests } from '../../src/kube/manifest.ts';
import { operators } from '../../src/operators/index.ts';
import { dragonflyStandIn } from '../../src/sandbox/dragonfly/program.ts';
import type { PodProgram, PodPrograms } from '../../src/sandbox/program.ts';
import type { Changes } from '../../src/verify/spec/stories.ts';
import { type VerifyOptions, verify } from '../../src/verify/verify.ts';
import { World } from '../clickhouse/stand-in.ts';
import { standIns } from '../nats/stand-in/index.ts';
import { NifiStandIn } from '../nifi/stand-in/index.ts';
import { CLI } from '../support/cli.ts';

/** Stand-ins share what real servers share through ZooKeeper or a database, so each namespace gets its own. */
function perNamespace(make: () => PodPrograms): PodPrograms {
  const worlds = new Map<string | undefined, PodPrograms>();
  const programOf =
    (image: string): PodProgram =>
    (container) => {
      const { namespace } = container.pod.metadata;
      if (!worlds.has(namespace)) worlds.set(namespace, make());
      return worlds.get(namespace)![image]!(container);
    };
  return Object.fromEntries(Object.keys(make()).map((image) => [image, programOf(image)]));
}

const claimOn = (name: string, mountPath: string) => ({
  name,
  mountPath,
  pvcSpec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
});
const storageConfigs = [claimOn('state', '/opt/nifi/data'), claimOn('logs', '/opt/nifi/nifi-current/logs')];

/** For each operator: the kinds to take from own-operators.yaml, what its pods run, and what cannot be guessed. */
export const OWN: Record<string, { kinds: string[]; programs(): PodPrograms; changes?: Changes }> = {
  dragonfly: { kinds: ['Dragonfly'], programs: () => ({ dragonfly: dragonflyStandIn }) },
  'runtime-component': { kinds: ['RuntimeComponent'], programs: () => ({}) },
  nifi: {
    kinds: ['NifiCluster'],
    programs: () => ({ 'apache/nifi': new NifiStandIn().program }),
    changes: { 'add-volume': { nodeConfigGroups: { main: { storageConfigs } } } },
  },
  clickhouse: {
    kinds: ['ClickHouseInstallation'],
    programs: () => ({ 'clickhouse-server': new World().program }),
  },
  nats: { kinds: ['NatsStreamingCluster', 'Service', 'Pod'], programs: () => standIns().programs },
};

/** Runs `keelson verify` on the built `keelson run`. */
export async function verifyOwn(name: string, options: Partial<VerifyOptions>) {
  const own = OWN[name];
  if (!own) throw new Error(`There is no operator ${name}. Choose from ${Object.keys(OWN).join(', ')}.`);
  const manifests = await readManifests([fileURLToPath(new URL('own-operators.yaml', import.meta.url))]);
  return verify({
    crds: crdsOf(operators.filter((operator) => operator.name === name)),
    objects: manifests.map(({ object }) => object).filter(({ kind }) => own.kinds.includes(kind)),
    command: [process.execPath, CLI, 'run', '--operators', name],
    programs: perNamespace(own.programs),
    changes: own.changes,
    repeat: (id) => `npm run verify -- ${name} --only '${id}'`,
    ...options,
  });
}
