import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Live } from '../../engine/live.ts';
import { documentSources } from '../../engine/render/offline.ts';
import { render } from '../../engine/render/render.ts';
import type { Operator } from '../../index.ts';
import { knowsMembershipFlag } from './flags.ts';
import { natsStreaming } from './index.ts';
import { overlap } from './partitions.ts';

const OWN_CLAIMS = { volumeClaimTemplate: { spec: { resources: { requests: { storage: '1Gi' } } } } };
const ON_CLAIM = {
  containers: [{ name: 'stan', volumeMounts: [{ name: 'pv', mountPath: '/pv' }] }],
  volumes: [{ name: 'pv', persistentVolumeClaim: { claimName: 'shared' } }],
};

const object = (kind: string, name: string, fields: object) => ({
  apiVersion: 'v1',
  kind,
  metadata: { name },
  ...fields,
});

/** Renders one resource again and again, keeping its record and pods as a cluster would. */
class Story {
  pods: any[] = [];
  record: any = { version: 1, roster: {} };
  approved = '';
  others: any[] = [];

  async render(spec: object) {
    const annotations = { 'keelson.dev/approve': this.approved };
    const resource = {
      apiVersion: 'streaming.nats.io/v1alpha1',
      kind: 'NatsStreamingCluster',
      metadata: { name: 'stan', namespace: 'shop', uid: 'u', annotations },
      spec: { natsSvc: 'nats', ...spec },
    };
    const desired: any = await render(natsStreaming as Operator, {
      resource,
      record: this.record,
      live: new Live(resource, this.pods),
      sources: documentSources(this.others, 'shop'),
      environment: {},
      now: 0,
    });
    this.record.memo = desired.memo;
    const pods = desired.workloads.filter(({ stopped }) => !stopped).map(({ object }) => object);
    return {
      ...desired,
      pods,
      names: pods.map(({ metadata }) => metadata.name),
      commands: pods.map(({ spec }) => spec.containers[0].command.slice(7).join(' ')),
      founding: desired.objects.find(({ metadata }) => metadata.name === 'stan-raft')?.data,
      refusal: desired.notices.find(({ refused }) => refused)?.message,
      approval: desired.findings[0]?.approval,
    };
  }

  /** Lets every rendered pod run and join, until nothing more changes. */
  async settle(spec: object) {
    for (let pass = 0; pass < 8; pass++) {
      const { pods, names } = await this.render(spec);
      this.pods = pods.map((pod) => ({
        ...pod,
        status: { conditions: [{ type: 'Ready', status: 'True' }] },
      }));
      this.record.roster = Object.fromEntries(names.map((name) => [name, { labels: {} }]));
    }
    return this.render(spec);
  }
}

const fresh = (spec: object) => new Story().render(spec);

describe('a new resource', () => {
  test.for([
    [{}, '-store file -dir store'],
    [{ store: 'MEMORY', config: { debug: true, trace: true } }, '-store MEMORY -SD -SV'],
    [{ store: 'SQL', configFile: '/a b.conf' }, '-store SQL -sc /a b.conf'],
    [{ store: 'SQL', size: 2 }, '-store SQL --ft_group=stan'],
    [{ config: { storeDir: '/pv' } }, '-store file -dir /pv/stan-1 --cluster_log_path /pv/raft/stan-1'],
    [
      { size: 2, config: { storeDir: '/pv', ftGroup: 'g' }, template: { spec: ON_CLAIM } },
      '-store file -dir /pv/stan-1 --ft_group=g',
    ],
    [
      { size: 3, image: 'stan:0.18.0', config: { storeDir: '/pv', raftLogging: true } },
      '-store file -clustered --cluster_node_id="stan-3" --cluster_peers=$(STAN_PEERS) -dir /pv/stan-3 ' +
        '--cluster_log_path /pv/raft/stan-3 --cluster_raft_logging',
    ],
  ] as const)('%j starts its last member with %s', async ([spec, flags]) => {
    const { commands, notices } = await fresh(spec);
    expect([commands.at(-1), notices]).toEqual([flags, []]);
  });

  test.for([
    [{ size: 0 }, 'spec.size'],
    [{ store: 'sql' }, 'spec.store'],
    [{ store: 'SQL', config: { storeDir: '/pv' } }, 'spec.config.storeDir'],
    [{ store: 'SQL', config: { clustered: true } }, 'spec.config.clustered'],
    [{ store: 'MEMORY', ...OWN_CLAIMS }, 'spec.volumeClaimTemplate'],
    [{ size: 3, config: { clustered: false } }, 'spec.config.clustered'],
    [{ config: { ftGroup: 'g' } }, 'spec.config.ftGroup'],
    [{ config: { raftLogging: true } }, 'spec.config.raftLogging'],
    [{ template: { metadata: { name: 'x' } } }, 'spec.template.metadata.name'],
    [{ template: { metadata: { labels: { app: 'x' } } } }, 'spec.template.metadata.labels.app'],
    [
      { template: { spec: { containers: [{ command: ['x'] }] } } },
      'spec.template.spec.containers[0].command',
    ],
    [
      { image: 'a', template: { spec: { containers: [{ image: 'b' }] } } },
      'spec.template.spec.containers[0].image',
    ],
  ] as const)('%j is told that %s has no effect', async ([spec, path]) => {
    expect((await fresh(spec)).notices).toEqual([{ path, message: expect.any(String) }]);
  });

  test.for([
    [{ store: 'MEMORY' }, 'cannot share a memory store'],
    [{ config: { ftGroup: 'g' } }, 'one store that all members see'],
    [{ config: { ftGroup: 'g', storeDir: '/not-mounted' } }, 'one store that all members see'],
    [{ config: { ftGroup: 'g' }, ...OWN_CLAIMS }, 'one store that all members see'],
  ] as const)('%j at size 3 runs one member, and says why', async ([spec, why]) => {
    expect(await fresh({ ...spec, size: 3 })).toMatchObject({
      names: ['stan-1'],
      refusal: expect.stringContaining(why),
    });
  });

  test('a ReadWriteOnce claim may be shared by pods that are pinned to one node', async () => {
    const story = new Story();
    story.others = [object('PersistentVolumeClaim', 'shared', { spec: { accessModes: ['ReadWriteOnce'] } })];
    const template = { spec: { ...ON_CLAIM, nodeSelector: { 'kubernetes.io/hostname': 'a' } } };
    expect((await story.render({ size: 3, config: { storeDir: '/pv' }, template })).names).toHaveLength(3);
  });

  const partition = (name: string, ...channels: string[]) => ({ name, channels });
  test.for([
    [{ size: 1_000_000 }, 'spec.size'],
    [{ natsSvc: '' }, 'spec.natsSvc'],
    [{ ...OWN_CLAIMS, config: { storeDir: '/pv' }, template: { spec: ON_CLAIM } }, 'already mounts'],
    [{ partitions: [partition('a', 'x.>'), partition('b', '*.y')] }, '*.y overlaps x.>'],
    [{ partitions: [partition('a', 'x'), partition('a', 'y')] }, 'its own name'],
    [{ partitions: [partition('a', 'x"}')] }, 'channels[0]'],
    [{ partitions: [partition('a', 'x')], size: 3 }, 'cannot partition a Raft group'],
    [{ partitions: [partition('a', 'x')], store: 'SQL' }, 'a database of its own'],
    [{ partitions: [partition('a', 'x')], configFile: '/c' }, 'spec.configFile'],
  ] as const)('%j is rejected', async ([spec, message]) => {
    await expect(fresh(spec)).rejects.toThrow(message);
  });
});

describe('founding', () => {
  const all = '"stan-1","stan-2","stan-3"';

  test('only the first members may found the group, and only until it exists', async () => {
    const story = new Story();
    await story.render({ size: 3, ...OWN_CLAIMS });
    expect(await story.render({ size: 4, ...OWN_CLAIMS })).toMatchObject({
      names: ['stan-1', 'stan-2', 'stan-3'],
      founding: { bootstrap: 'false', 'stan-1': all, 'stan-3': all, 'stan-4': '' },
    });
    await story.settle({ size: 4, ...OWN_CLAIMS });
    story.pods = [];
    const { founding } = await story.render({ size: 4, ...OWN_CLAIMS });
    expect(founding).toEqual({ bootstrap: 'false', 'stan-1': '', 'stan-2': '', 'stan-3': '', 'stan-4': '' });
  });

  test('members without volumes always start from the list of all voters', async () => {
    const story = new Story();
    expect((await story.settle({ config: { clustered: true } })).founding.bootstrap).toBe('true');
    const { founding } = await story.settle({ size: 3 });
    expect(founding).toEqual({ bootstrap: 'false', 'stan-1': all, 'stan-2': all, 'stan-3': all });
  });

  test('members are added one at a time, and only to a whole group', async () => {
    const story = new Story();
    await story.settle({ size: 3 });
    expect((await story.render({ size: 7 })).names).toHaveLength(4);
    story.pods.pop();
    expect((await story.render({ size: 7 })).names).toHaveLength(3);
  });

  test('leaving members get their pods back while the quorum needs them, and not once they are removed', async () => {
    const story = new Story();
    await story.settle({ size: 2 });
    expect((await story.render({ size: 1 })).names).toEqual(['stan-1']);
    story.pods.pop();
    expect((await story.render({ size: 1 })).names).toEqual(['stan-1', 'stan-2']);
    story.record.roster['stan-2'].removal = { claims: [] };
    expect((await story.render({ size: 1 })).names).toEqual(['stan-1']);
  });

  test('no sequence of sizes changes the first member', () =>
    fc.assert(
      fc.property(
        fc.constantFrom({}, OWN_CLAIMS, { store: 'SQL' }),
        fc.array(fc.integer({ min: 1, max: 6 }), { maxLength: 4 }),
        async (spec, sizes) => {
          const story = new Story();
          const { revision } = (await story.settle({ ...spec, size: 2 })).workloads[0];
          for (const size of sizes) {
            const { workloads } = await story.settle({ ...spec, size });
            expect([workloads.length, workloads[0].revision]).toEqual([size, revision]);
          }
        },
      ),
      { seed: 6, numRuns: 15 },
    ));
});

describe('a change of layout', () => {
  test('a standalone store on a volume is never made a Raft group, even while its pod is gone', async () => {
    const story = new Story();
    const { commands } = await story.settle(OWN_CLAIMS);
    story.pods = [];
    expect(await story.render({ size: 3, ...OWN_CLAIMS })).toMatchObject({
      commands,
      refusal: expect.stringContaining('cannot turn'),
    });
  });

  test('another store waits for approval, and starts when the old servers are gone', async () => {
    const story = new Story();
    await story.settle({ size: 3, ...OWN_CLAIMS });
    const { holdWorkloads, approval } = await story.render({ size: 2, store: 'SQL' });
    expect([holdWorkloads, approval.risk]).toEqual([true, expect.stringContaining('not carried over')]);

    story.approved = approval.id;
    expect((await story.render({ size: 2, store: 'SQL' })).names).toEqual([]);
    story.pods = [];
    expect((await story.render({ size: 2, store: 'SQL' })).names).toEqual(['stan-1']);
    expect((await story.settle({ size: 2, store: 'SQL' })).names).toEqual(['stan-1', 'stan-2']);
  });

  test('of several standalone servers that the old operator left, only the first is ever made again', async () => {
    const story = new Story();
    const [pod] = (await fresh({ store: 'MEMORY' })).pods;
    story.pods = ['stan-2', 'stan-4'].map((name) => ({ ...pod, metadata: { ...pod.metadata, name } }));
    expect((await story.render({ store: 'MEMORY', size: 4 })).names).toEqual(['stan-1', 'stan-2', 'stan-4']);
  });

  test('a mistake is corrected without approval if no server ever ran', async () => {
    const story = new Story();
    await story.render({ store: 'sql', size: 2 });
    expect((await story.render({ store: 'SQL', size: 2 })).findings).toEqual([]);
  });
});

describe('the NATS servers that the operator may call', () => {
  const pod = {
    ...object('Pod', 'nats-0', { status: { phase: 'Running', podIP: '127.0.0.9' } }),
    metadata: { name: 'nats-0', labels: { app: 'nats' } },
    spec: { containers: [{ ports: [{ name: 'client', containerPort: 4333 }] }] },
  };
  const selecting = { selector: { app: 'nats' }, ports: [{ port: 4222, targetPort: 'client' }] };
  test.for([
    ['nats', selecting, [{ ip: '127.0.0.9', port: 4333 }]],
    ['nats.shop.svc.cluster.local', { ...selecting, clusterIP: 'None' }, [{ ip: '127.0.0.9', port: 4222 }]],
    ['nats.elsewhere', selecting, []],
    ['nats.shop.example', selecting, []],
    ['127.0.0.9', selecting, []],
    ['nats', { ...selecting, selector: undefined }, []],
    ['nats', { ...selecting, type: 'ExternalName' }, []],
  ] as const)('%s, with Service %j', async ([natsSvc, spec, brokers]) => {
    const story = new Story();
    story.others = [pod, object('Service', 'nats', { spec })];
    expect((await story.settle({ natsSvc, size: 3 })).settings.brokers).toEqual(brokers);
  });
});

test('the flag for membership goes only to images that are known to take it', () => {
  const known = [
    'stan',
    'stan:latest',
    'stan:0.19.0',
    'host:5000/stan:v0.25.6-scratch',
    'stan:0.20@sha256:1',
  ];
  const others = ['stan:0.18.0', 'stan:0.9.2', 'stan:ours', 'stan@sha256:1'];
  expect([...known, ...others].filter(knowsMembershipFlag)).toEqual(known);
});

test('two patterns overlap exactly when some channel matches both', async () => {
  const tokens = fc.array(fc.constantFrom('a', 'b', '*'), { maxLength: 2 });
  const pattern = fc
    .tuple(tokens, fc.constantFrom('a', 'b', '*', '>'))
    .map((parts) => parts.flat().join('.'));
  const longer = (channels: string[]) => channels.flatMap((channel) => [`${channel}.a`, `${channel}.b`]);
  const channels = ['a', 'b', ...longer(['a', 'b']), ...longer(longer(['a', 'b']))];
  const matches = (channel: string) => (text: string) =>
    new RegExp(`^${text.replaceAll('.', '\\.').replaceAll('*', '\\w').replace('>', '.+')}$`).test(channel);
  await fc.assert(
    fc.property(pattern, pattern, (a, b) => overlap(a, b) === channels.some((c) => [a, b].every(matches(c)))),
    { seed: 6, numRuns: 1000 },
  );
});
