import { mkdirSync, readFileSync, readlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { NODE_IP, NODE_NAME, SERVICE_RANGE } from './configuration.ts';
import { sh } from './programs.ts';

/** The machine-wide settings that the kubelet insists on. It is shown files that already have them. */
const KUBELET_SYSCTLS = {
  'vm/overcommit_memory': 1,
  'vm/panic_on_oom': 0,
  'kernel/panic': 10,
  'kernel/panic_on_oops': 1,
  'kernel/keys/root_maxkeys': 1_000_000,
  'kernel/keys/root_maxbytes': 25_000_000,
};

export function namespaces(): string[] {
  return ['mnt', 'net', 'pid', 'uts', 'cgroup'].map((kind) => readlinkSync(`/proc/self/ns/${kind}`));
}

/** Each cgroup hierarchy: where it is mounted, with which options, and this process's place in it. */
export function hierarchies() {
  const lines = readFileSync('/proc/self/cgroup', 'utf8').trim().split('\n');
  if (lines.length === 1) throw new Error('A real node needs cgroup v1, and this machine has only v2.');
  return lines.map((line) => {
    const [, controllers = '', own = ''] = line.split(':');
    return { folder: `/sys/fs/cgroup/${controllers.replace('name=', '') || 'unified'}`, controllers, own };
  });
}

/** Makes the namespaces that `enclose` opened look like a machine of their own. */
export async function furnish(folder: string): Promise<void> {
  const host = process.env.KEELSON_HOST_NAMESPACES;
  if (!host || namespaces().some((namespace) => host.includes(namespace))) {
    throw new Error('These tests change mounts and the network. Run them only with `npm run test:node`.');
  }
  const cover = async (target: string, content?: string) => {
    const source = join(folder, target.replaceAll('/', '_'));
    if (content === undefined) mkdirSync(source);
    else writeFileSync(source, content);
    await sh('mount', '--bind', source, target);
  };

  await sh('hostname', NODE_NAME);
  await sh('umount', '--recursive', '/sys/fs/cgroup');
  await sh('mount', '-t', 'tmpfs', '-o', 'mode=755', 'tmpfs', '/sys/fs/cgroup');
  for (const { folder: path, controllers } of hierarchies().filter(({ controllers }) => controllers)) {
    mkdirSync(path);
    await sh('mount', '-t', 'cgroup', '-o', controllers.replace('name=', 'none,name='), 'cgroup', path);
  }
  await cover('/etc/resolv.conf', `nameserver ${NODE_IP}\nsearch svc.cluster.local cluster.local\n`);
  await cover('/etc/hosts', `127.0.0.1 localhost\n${NODE_IP} ${NODE_NAME}\n`);
  for (const path of ['/run', '/var/lib', '/var/log']) await cover(path);

  // Of the kernel's settings, only those of the network belong to the namespace. The rest become read-only.
  await sh('mount', '--bind', '/proc/sys/net', '/proc/sys/net');
  await sh('mount', '--rbind', '/proc/sys', '/proc/sys');
  await sh('mount', '-o', 'remount,bind,ro', '/proc/sys');
  for (const [name, value] of Object.entries(KUBELET_SYSCTLS)) await cover(`/proc/sys/${name}`, `${value}\n`);
  // unshare made every mount private first, so nothing reaches the host.
  await sh('mount', '--make-rshared', '/');

  for (const command of [
    'link set lo up',
    // A bridge with no ports holds the node's address, since not every kernel has dummy links.
    'link add node0 type bridge',
    `address add ${NODE_IP}/32 dev node0`,
    'link set node0 up',
    // A Service's address needs some route before it is translated.
    `route add ${SERVICE_RANGE} dev node0 src ${NODE_IP}`,
  ]) {
    await sh('ip', ...command.split(' '));
  }
  writeFileSync('/proc/sys/net/ipv4/ip_forward', '1');
  writeFileSync('/proc/sys/net/bridge/bridge-nf-call-iptables', '1');
}
