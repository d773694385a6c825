import { lookup } from 'node:dns/promises';
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Condition } from '../../../src/kube/object.ts';
import { operators } from '../../../src/operators/index.ts';
import { connectionTo } from '../../../src/sandbox/access.ts';
import { Daemon, type Flags } from '../../../src/sandbox/daemon.ts';
import { User } from '../../../src/testing/user.ts';
import { ControlPlane, crdsOf } from '../../../src/testing.ts';
import { configuration, NODE_IP, NODE_NAME, PAUSE_IMAGE } from './configuration.ts';
import { loadImage } from './image.ts';
import { furnish } from './isolation.ts';
import { nodePrograms, sh } from './programs.ts';

/** A control plane and one real node, inside `enclose`. */
export async function startRealNode() {
  const folder = mkdtempSync(join(tmpdir(), 'node-'));
  await furnish(folder);
  const programs = await nodePrograms();
  const plane = await ControlPlane.start({
    crds: crdsOf(operators),
    address: NODE_IP,
    apiServerFlags: { 'endpoint-reconciler-type': 'lease', 'kubelet-preferred-address-types': 'InternalIP' },
    controllers: ['endpointslice', 'root-ca-cert-publisher'],
  });
  const { kubeconfig } = plane;
  mkdirSync(join(folder, 'cni'));
  for (const [name, text] of Object.entries(configuration(folder, programs, kubeconfig))) {
    writeFileSync(join(folder, name), text);
  }
  const run = (name: string, flags: Flags) => new Daemon(join(programs, 'bin', name), flags, folder);

  const containerd = new Daemon('containerd', { config: 'containerd.toml' }, folder);
  const scheduler = run('kube-scheduler', { kubeconfig, 'leader-elect': false, 'secure-port': 0 });
  const proxy = run('kube-proxy', { config: 'proxy.yaml' });
  const dns = run('coredns', { conf: 'Corefile' });
  await containerd.until(() => sh('ctr', 'version'));
  await loadImage({
    names: [PAUSE_IMAGE],
    entrypoint: ['catatonit', '-P'],
    programs: ['/usr/bin/catatonit'],
  });
  const kubelet = run('kubelet', { config: 'kubelet.yaml', kubeconfig, 'node-ip': NODE_IP });

  const admin = new User(connectionTo(plane.access));
  await kubelet.until(async () => {
    const { conditions } = (await admin.get(`Node/${NODE_NAME}`)).status;
    const ready = conditions.find(({ type }: Condition) => type === 'Ready');
    if (ready.status !== 'True') throw new Error(ready.message);
  });
  await admin.close();
  await dns.until(() => lookup('kubernetes.default'));
  await proxy.until(async () => (await sh('iptables-save')).includes('default/kubernetes:https'));

  const stop = async () => {
    await Promise.all([kubelet, scheduler, proxy, dns, containerd].map((daemon) => daemon.kill()));
    await plane.stop();
  };
  return { plane, stop };
}
