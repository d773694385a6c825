import { preview } from '../../src/engine/preview/preview.ts';
import { proposedResource } from '../../src/engine/preview/proposal.ts';
import { Snapshot } from '../../src/engine/preview/snapshot.ts';
import {
  core,
  defineOperator,
  deleteWithMember,
  done,
  kinds,
  progressed,
  stringMap,
  z,
} from '../../src/index.ts';

/** The three ways in which members are laid out. */
export const shapes = ['ordinals', 'sets', 'pods'] as const;
export type Shape = (typeof shapes)[number];

const spec = z.object({
  shape: z.enum(shapes).default('ordinals'),
  size: z.int().min(0).max(50).default(3),
  image: z.string().default('flock:1'),
  env: z.array(core('EnvVar')).optional(),
  labels: stringMap.optional(),
  podLabels: stringMap.optional(),
  motd: z.string().default('hello'),
  secret: z.string().optional(),
  policy: z.enum(['OrderedReady', 'Parallel']).optional(),
  service: core('ServiceSpec').optional(),
  serviceName: z.string().optional(),
  storage: z
    .object({ size: z.string(), className: z.string().optional(), delete: z.boolean().optional() })
    .optional(),
  notBuiltYet: z.string().optional(),
});

export const nameOfMember = (shape: Shape, index: number, flock = 'f') =>
  shape === 'sets' ? `${flock}-${index}-0` : `${flock}-${index}`;

export const manifest = (fields: object = {}, name = 'f') => ({
  apiVersion: 'test.keelson.dev/v1',
  kind: 'Flock',
  metadata: { name },
  spec: fields,
});

/**
 * A small operator for testing the engine. Its servers are imaginary: the leader is the pod with the label, and
 * `journal` lists what the hooks were asked to do. `release` stands for a change in how pods are rendered.
 */
export function flock({ release = 1, hooks = {} as any, hookless = false, groupBy = [] as string[] } = {}) {
  const journal: string[] = [];
  const note = (verb: string) => async (member: any) => {
    const entry = `${verb} ${member.name}`;
    if (journal.at(-1) !== entry) journal.push(entry);
    return done;
  };
  const leads = (member: any) => member.labels.role === 'leader';

  const operator = defineOperator({
    name: 'flock',
    api: {
      group: 'test.keelson.dev',
      versions: ['v1'],
      kind: 'Flock',
      plural: 'flocks',
      description: 'A test.',
      spec,
      scale: 'size',
    },
    labels: { common: { app: 'flock' }, owner: 'flock' },
    produces: [kinds.StatefulSet, kinds.Pod, kinds.Service, kinds.ConfigMap],
    predecessor: {
      fieldManagers: ['old'],
      finalizers: ['old.example/finalizer'],
      pods: [{ labelSelector: 'app=old-operator', image: 'old' }],
    },
    render({ metadata: { name }, spec }, inputs) {
      const { storage, shape } = spec;
      const claim = storage && {
        metadata: { name: 'data', annotations: storage.delete ? deleteWithMember : {} },
        spec: {
          accessModes: ['ReadWriteOnce'],
          storageClassName: storage.className,
          resources: { requests: { storage: storage.size } },
        },
      };
      const restartOn =
        spec.secret &&
        inputs.secret({ name: spec.secret, keys: ['key'], field: 'spec.secret' })?.fingerprint('key');
      const template = (labels: object, volumes: object[] = []) => ({
        metadata: { labels: { ...inputs.overlay(spec.labels, spec.podLabels), ...labels } },
        spec: {
          containers: [
            {
              name: 'server',
              image: spec.image,
              args: [`--release=${release}`],
              env: spec.env,
              resources: { requests: { cpu: '0.5' } },
              volumeMounts: [
                { name: 'config', mountPath: '/config' },
                ...(claim ? [{ name: 'data', mountPath: '/data' }] : []),
              ],
            },
          ],
          volumes: [{ name: 'config', configMap: { name } }, ...volumes],
        },
      });
      const set = (setName: string, replicas: number) => ({
        restartOn,
        object: {
          apiVersion: 'apps/v1',
          kind: 'StatefulSet',
          metadata: { name: setName },
          spec: {
            replicas,
            serviceName: name,
            podManagementPolicy: spec.policy,
            selector: { matchLabels: { set: setName } },
            template: template({ set: setName }),
            volumeClaimTemplates: claim && [claim],
          },
        },
      });
      const pod = (podName: string) => {
        const claimName = `data-${podName}`;
        const { metadata, spec } = template(
          { member: podName },
          claim ? [{ name: 'data', persistentVolumeClaim: { claimName } }] : [],
        );
        return {
          restartOn,
          findBy: { member: podName },
          object: { apiVersion: 'v1', kind: 'Pod', metadata: { ...metadata, name: podName }, spec },
          claims: claim && [{ ...claim, metadata: { ...claim.metadata, name: claimName } }],
        };
      };
      const names = Array.from({ length: spec.size }, (_, index) => `${name}-${index}`);
      const workloads =
        shape === 'ordinals'
          ? [set(name, spec.size)]
          : names.map((each) => (shape === 'sets' ? set(each, 1) : pod(each)));
      const service = {
        selector: { flock: name, role: 'leader' },
        ports: [{ name: 'client', port: 80 }],
        ...spec.service,
      };
      return {
        settings: {},
        workloads,
        objects: [
          { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name }, data: { motd: spec.motd } },
          { apiVersion: 'v1', kind: 'Service', metadata: { name: spec.serviceName ?? name }, spec: service },
        ],
      } as any;
    },
    members: hookless
      ? undefined
      : {
          groupBy,
          replicated: true,
          fallbackSettings: {},
          pollMs: 200,
          hooks: async () => ({
            observe: async () => undefined,
            health: (member) => ({ healthy: true, leads: leads(member), role: member.labels.role }),
            async steer(group) {
              const candidate = group.members.find(
                (member) => member.ready && !member.terminating && !member.stopping,
              );
              if (group.members.some(leads) || !candidate) return done;
              await group.mark(candidate, { labels: { role: 'leader' } });
              return progressed(`${candidate.name} leads`);
            },
            async handOver(leader, [successor], group) {
              await group.mark(leader, { labels: { role: null } });
              await group.mark(successor!, { labels: { role: 'leader' } });
              return note('handOver')(leader);
            },
            join: note('join'),
            drain: note('drain'),
            forget: note('forget'),
            ...hooks,
          }),
        },
  });
  return { operator, journal };
}

/** What `start` needs to run a flock. */
export function withFlock(options?: Parameters<typeof flock>[0], more: object = {}) {
  const { operator, journal } = flock(options);
  return { operators: [operator], journal, ...more };
}

export async function uids(bed: any, kind: string): Promise<Record<string, string>> {
  return Object.fromEntries((await bed.list(kind)).map(({ metadata }: any) => [metadata.name, metadata.uid]));
}

export async function leaderOf(bed: any): Promise<string> {
  return (await bed.list('Pod', 'role=leader'))[0]?.metadata.name;
}

/** What `keelson plan -f` says of a flock's manifest. */
export async function planOf(bed: any, operator: any, document: any, documents: any[] = []) {
  const stored = await bed.find(`Flock/${document.metadata.name}`);
  const resource = proposedResource(document, stored, bed.namespace);
  return preview({
    operator,
    resource,
    stored,
    documents,
    snapshot: new Snapshot(bed.client),
    environment: {},
    scope: bed.namespace,
  });
}
