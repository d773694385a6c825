import { once } from 'node:events';
import type { Command } from 'commander';
import { crdsOf } from '../../engine/schema/crd.ts';
import { ControlPlane } from '../../sandbox/control-plane.ts';
import { dragonflyStandIn } from '../../sandbox/dragonfly/program.ts';
import { SimulatedNode } from '../../sandbox/node/node.ts';
import type { PodPrograms } from '../../sandbox/program.ts';
import { addExamples, addOutputFlag } from '../flags.ts';
import { addPodFlag } from '../pod-flag.ts';
import type { Product } from '../product.ts';
import { paint, printJson, withProgress } from '../terminal.ts';

interface Flags {
  pod?: PodPrograms;
  output: 'text' | 'json';
}

function announce({ kubeconfig, access }: ControlPlane, product: Product, flags: Flags): void {
  if (flags.output === 'json') {
    printJson({ kubeconfig, server: access.server, folder: access.folder });
    return;
  }
  process.stderr.write(`${paint('green', 'The sandbox is ready.', process.stderr)} In another terminal:\n\n`);
  process.stdout.write(`export KUBECONFIG='${kubeconfig.replaceAll("'", "'\\''")}'\n`);
  process.stderr.write(`${product.name} run\n\nCtrl-C stops the sandbox and deletes everything in it.\n`);
}

async function runSandbox(product: Product, flags: Flags): Promise<void> {
  const plane = await withProgress(async (report) => {
    report('Starting etcd, the API server and the controller manager');
    return ControlPlane.start({
      crds: crdsOf(await product.operators()),
      onFetch: (packages) => report(`Fetching ${packages.join(', ')} (first use only)`),
    });
  });
  try {
    const node = await SimulatedNode.start(plane.access, {
      programs: { dragonfly: dragonflyStandIn, ...flags.pod },
    });
    const interrupted = Promise.race(['SIGINT', 'SIGTERM', 'SIGHUP'].map((signal) => once(process, signal)));
    announce(plane, product, flags);
    await Promise.race([interrupted, plane.died]).finally(() => node.stop());
  } finally {
    await plane.stop();
  }
}

export function define(command: Command, product: Product): void {
  command.description(
    'Run a throwaway cluster on loopback: a real etcd, API server and controller manager with the CRDs ' +
      'installed, and a simulated node. Dragonfly pods run a stand-in built on Valkey; other pods run nothing ' +
      'and are Ready at once. KEELSON_KUBERNETES_VERSION chooses a version from 1.29 to 1.34.',
  );
  addOutputFlag(addPodFlag(command), 'text', 'json');
  addExamples(command, 'sandbox', `sandbox --pod 'web=python3 -m http.server --bind $POD_IP 8080'`);
  command.action((flags: Flags) => runSandbox(product, flags));
}
