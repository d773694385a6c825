import { core, defineOperator, kinds, type StatefulSet, z } from 'keelson';

export const ROLE = 'valkey.example.com/role';

export const valkey = defineOperator({
  name: 'valkey',
  api: {
    group: 'valkey.example.com',
    versions: ['v1'],
    kind: 'Valkey',
    plural: 'valkeys',
    description: 'A Valkey master with replicas, which fails over.',
    scale: 'replicas',
    spec: z.object({
      replicas: z.int().min(1).max(9).default(3).describe('How many servers to run, the master included.'),
      image: z.string().default('valkey/valkey:8').describe("The servers' image."),
      resources: core('ResourceRequirements').optional().describe('CPU and memory for each server.'),
    }),
  },
  labels: { common: { 'app.kubernetes.io/name': 'valkey' }, owner: 'valkey.example.com/name' },
  produces: [kinds.Service, kinds.StatefulSet],
  members: { hooks: async () => (await import('./hooks.ts')).hooks },

  render({ metadata: { name }, spec: { replicas, image, resources } }) {
    const labels = { 'valkey.example.com/name': name };
    const selector = { ...labels, [ROLE]: 'master' };
    const service = { apiVersion: 'v1', kind: 'Service', metadata: { name } };
    // A server starts as a replica of nothing, so one that comes back empty is never copied.
    const args = ['--replicaof', '127.0.0.1', '0', '--protected-mode', 'no', '--save', ''];
    const readinessProbe = { tcpSocket: { port: 6379 } };
    const containers = [{ name: 'valkey', image, args, resources, readinessProbe }];
    const template = { metadata: { labels }, spec: { containers } };
    const servers: StatefulSet = {
      apiVersion: 'apps/v1',
      kind: 'StatefulSet',
      metadata: { name },
      spec: { replicas, serviceName: name, selector: { matchLabels: labels }, template },
    };
    return {
      objects: [{ ...service, spec: { selector, ports: [{ port: 6379 }] } }],
      workloads: [{ object: servers }],
      settings: undefined,
    };
  },
});
