import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { connect } from 'node:tls';
import { createAuthority, createLeaf } from '../../src/engine/certificates/x509.ts';
import { test } from '../support/index.ts';
import {
  CACHE,
  cache,
  claimOf,
  expectSeedEverywhere,
  secret,
  seeded,
  settled,
  withDragonfly,
} from './support.ts';

const CASE = '../shared/cases/dragonfly-load-balancer.yaml';

const exposed = {
  replicas: 2,
  tlsSecretRef: { name: 'cache-tls' },
  authentication: { passwordFromSecret: { name: 'cache-auth', key: 'password' } },
  resources: { requests: { cpu: 0.5, memory: '1024Mi' } },
  serviceSpec: { type: 'LoadBalancer', annotations: { 'example.com/hostname': 'sessions.example.com' } },
  snapshot: { cron: '30 3 * * *', persistentVolumeClaimSpec: claimOf('1Gi') },
};

async function secrets(commonName: string) {
  const authority = await createAuthority({ commonName: 'authority', hours: 1 });
  const { cert, key } = await createLeaf({ commonName, hours: 1 }, authority);
  return [
    secret('cache-tls', { 'tls.crt': cert, 'tls.key': key }),
    secret('cache-auth', { password: 'open' }),
  ];
}

const resources = [
  { name: 'a load balancer', manifest: cache(exposed) as object | string },
  ...(existsSync(CASE) ? [{ name: 'the reported load balancer', manifest: readFileSync(CASE, 'utf8') }] : []),
];

test.concurrent.for(resources)(
  '$name is not written again, whoever adds to it',
  async ({ manifest }, { start, expect }) => {
    const bed = await start(withDragonfly);
    await bed.setLoadBalancerClass('example.com/cloud');
    await bed.apply(await secrets('cache'));
    await bed.apply(manifest);
    await settled(bed);
    await bed.eventually(() => bed.quiet(1000));

    const theirs = { finalizers: ['example.com/load-balancer'], annotations: { 'example.com/id': '42' } };
    const writes = await bed.writesDuring(
      async () => {
        await bed.patch('Service/cache', { metadata: theirs }, { manager: 'cloud' });
        await bed.quiet();
        await bed.operator.restart();
        await bed.quiet(4000);
      },
      { dryRuns: true },
    );
    expect(writes).toEqual([]);

    await bed.patch('Service/cache', { spec: { selector: { role: 'replica' } } }, { manager: 'vandal' });

    await bed.eventually(async () =>
      expect((await bed.get('Service/cache')).spec.selector.role).toBe('master'),
    );
    expect(await bed.get('Service/cache')).toMatchObject({
      metadata: theirs,
      spec: { loadBalancerClass: 'example.com/cloud' },
    });
  },
);

test.concurrent('a controller that keeps changing the Service is named, and backed off from', async ({
  start,
  expect,
}) => {
  const bed = await start(withDragonfly);
  await seeded(bed, { replicas: 1 });
  const tamper = () =>
    bed.patch('Service/cache', { spec: { selector: { role: 'replica' } } }, { manager: 'rival' });

  await bed.eventually(async () => {
    await tamper();
    expect(JSON.stringify((await bed.get(CACHE)).status.conditions)).toContain('rival');
  });

  const writes = await bed.writesDuring(async () => {
    for (let round = 0; round < 40; round++) await tamper();
  });
  expect(writes.filter(({ resource }) => resource === 'services').length).toBeLessThan(5);
});

test.concurrent('a renewed certificate is served', async ({ start, expect }) => {
  const bed = await start(withDragonfly);
  await bed.apply(await secrets('expiring'));
  await seeded(bed, exposed);
  const served = async (host: string) => {
    const socket = connect({ host, port: 6379, rejectUnauthorized: false });
    await once(socket, 'secureConnect');
    const { subject } = socket.getPeerCertificate();
    socket.destroy();
    return subject.CN;
  };
  const everywhere = async () =>
    Promise.all((await bed.list('Pod')).map(({ status }) => served(status.podIP)));
  expect(await everywhere()).toEqual(['expiring', 'expiring']);

  await bed.apply(await secrets('renewed'));

  await bed.eventually(async () => expect(await everywhere()).toEqual(['renewed', 'renewed']));
  await expectSeedEverywhere(bed);
});

test.concurrent('the Service follows the spec, and a misspelt field is named', async ({ start, expect }) => {
  const bed = await start(withDragonfly);
  const metadata = { ownedObjectsMetadata: { labels: { team: 'a' } } };
  await bed.apply(cache({ ...metadata, serviceSpec: { type: 'NodePort', nodePort: 30061 } }));
  await bed.ready(CACHE);

  await bed.apply(cache({ serviceSpec: { type: 'NodePort', nodePort: 30062 } }));
  await bed.ready(CACHE);
  const service = await bed.get('Service/cache');
  expect(service.spec.ports[0].nodePort).toBe(30062);
  expect(service.metadata.labels).not.toHaveProperty('team');

  await bed.apply(cache({ serviceSpec: { name: 'renamed' }, replica: 3, cron: '0 * * * *' }));
  await bed.gone('Service/cache');
  await bed.get('Service/renamed');
  const { message } = await bed.condition(CACHE, 'SpecHonored', 'False');
  expect(message).toMatch(/spec\.replica\b.*replicas/);
  expect(message).toMatch(/spec\.cron.*snapshot\.cron/);
});

test.concurrent('a budget that is not ours is left alone', async ({ start }) => {
  const bed = await start(withDragonfly);
  await bed.apply({
    apiVersion: 'policy/v1',
    kind: 'PodDisruptionBudget',
    metadata: { name: 'cache' },
    spec: { minAvailable: 1 },
  });

  await seeded(bed, { replicas: 1 });

  await bed.get('PodDisruptionBudget/cache');
});
