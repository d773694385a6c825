import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { findProgram } from '../../../src/sandbox/assets.ts';
import { ifOrphaned, scratchFolder, signalGroup, spawnOwned } from '../../../src/sandbox/process.ts';
import { hierarchies, namespaces } from './isolation.ts';
import { checkMachine, nodePrograms, sh } from './programs.ts';

/**
 * Runs Node.js in namespaces of its own, with no route out, and resolves to its exit status. When it ends, the
 * kernel ends every other process there, and the mounts and the network go too.
 */
export async function enclose(nodeArguments: string[]): Promise<number> {
  checkMachine();
  await Promise.all([
    nodePrograms(),
    ...(['etcd', 'kube-apiserver', 'kubectl', 'valkey-server'] as const).map((name) => findProgram(name)),
  ]);

  // Children of our own cgroups, so that our limits cover every pod.
  const cgroups = hierarchies().map(({ folder, own }) => join(folder, own, `keelson-node-${process.pid}`));
  const removeCgroups = [
    '-c',
    'for d; do for _ in $(seq 100); do [ -d "$d" ] || break; find "$d" -depth -type d -delete 2>&- || sleep 0.2; done; done',
    'sh',
    ...cgroups,
  ];
  const release = ifOrphaned(['sh', ...removeCgroups]);
  for (const cgroup of cgroups) {
    mkdirSync(cgroup);
    // On a busy machine, the whole node would otherwise get the CPU time of one process.
    if (existsSync(join(cgroup, 'cpu.shares'))) writeFileSync(join(cgroup, 'cpu.shares'), String(10 * 1024));
    for (const file of cgroup.includes('/cpuset/') ? ['cpuset.cpus', 'cpuset.mems'] : []) {
      writeFileSync(join(cgroup, file), readFileSync(join(cgroup, '..', file)));
    }
  }

  const scratch = scratchFolder();
  const { child, exited } = spawnOwned(
    'sh',
    [
      ...['-ec', 'while [ "$1" != -- ]; do echo $$ > "$1/cgroup.procs"; shift; done; shift; exec "$@"', 'sh'],
      ...cgroups,
      ...'-- unshare --net --mount --pid --uts --ipc --cgroup --fork --kill-child --mount-proc catatonit --'.split(
        ' ',
      ),
      process.execPath,
      ...nodeArguments,
    ],
    {
      stdio: ['ignore', 'inherit', 'inherit'],
      env: { ...process.env, TMPDIR: scratch.path, KEELSON_HOST_NAMESPACES: namespaces().join(' ') },
    },
  );
  const kill = () => signalGroup(child, 'SIGKILL');
  process.on('SIGINT', kill).on('SIGTERM', kill);
  const status = await exited;
  process.off('SIGINT', kill).off('SIGTERM', kill);
  await sh('sh', ...removeCgroups);
  release();
  await scratch.remove();
  return status;
}
