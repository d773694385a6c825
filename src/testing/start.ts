import { randomBytes } from 'node:crypto';
import type { KubeObject } from '../kube/object.ts';
import { type Access, connectionTo } from '../sandbox/access.ts';
import { installCrds } from '../sandbox/crds.ts';
import { SimulatedNode } from '../sandbox/node/node.ts';
import type { PodPrograms } from '../sandbox/program.ts';
import { type OperatorOptions, type PodRunner, Testbed } from './testbed.ts';
import { User } from './user.ts';

export interface TestbedOptions extends OperatorOptions {
  programs?: PodPrograms;
  /** CRDs that the control plane lacks. The garbage collector may take 30 s to notice their objects. */
  crds?: KubeObject[];
  /** False leaves the operator stopped. */
  running?: boolean;
  /** A new, random one by default. */
  namespace?: string;
}

/** Makes a namespace on a running control plane, with a simulated node and the operator. Close it after. */
export function startTestbed(access: Access, options: TestbedOptions = {}): Promise<Testbed> {
  const { programs } = options;
  return startTestbedOn(access, (namespace) => SimulatedNode.start(access, { namespace, programs }), options);
}

export async function startTestbedOn<Node extends PodRunner>(
  access: Access,
  startNode: (namespace: string) => Promise<Node>,
  options: Omit<TestbedOptions, 'programs'>,
): Promise<Testbed<Node>> {
  const { namespace = `test-${randomBytes(4).toString('hex')}`, crds = [], operators = [] } = options;
  const admin = new User(connectionTo(access, { namespace }));
  try {
    await installCrds(admin.client, crds);
    await admin.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } });
    // Pods are refused until this exists, and the controller that makes it may be busy.
    await admin.apply({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'default' } });
  } finally {
    await admin.close();
  }
  const bed = new Testbed(access, namespace, await startNode(namespace), options);
  try {
    if (options.running ?? operators.length > 0) await bed.operator.start();
    return bed;
  } catch (error) {
    await bed.close();
    throw error;
  }
}
