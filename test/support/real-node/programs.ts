import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { promisify } from 'node:util';
import { condaPrefix, kubernetesVersion } from '../../../src/sandbox/assets.ts';

const DEBIAN = {
  containerd: '/usr/bin/containerd',
  iptables: '/usr/sbin/iptables',
  iproute2: '/bin/ip',
  'busybox-static': '/bin/busybox',
  catatonit: '/usr/bin/catatonit',
};

export async function sh(program: string, ...args: string[]): Promise<string> {
  return (await promisify(execFile)(program, args)).stdout;
}

export function checkMachine(): void {
  if (process.getuid?.() !== 0) throw new Error('A real node needs root, to make its namespaces.');
  const missing = Object.entries(DEBIAN).flatMap(([name, path]) => (existsSync(path) ? [] : name));
  if (missing.length > 0) throw new Error(`A real node needs: apt-get install ${missing.join(' ')}`);
}

/** The folder with the kubelet, the scheduler, the proxy, DNS and the network plugins. */
export function nodePrograms(): Promise<string> {
  return condaPrefix([`kubernetes-server=${kubernetesVersion()}`, 'coredns=1.8', 'cni-plugins=1.3'], {
    onFetch: (packages) => console.log(`Fetching ${packages.join(', ')}`),
  });
}
