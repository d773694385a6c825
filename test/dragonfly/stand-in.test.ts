import { Caller } from '../../src/sandbox/dragonfly/resp.ts';
import { type Bed, dragonflyStandIn, test } from '../support/index.ts';
import { ask, ipOf, secret } from './support.ts';

const options = { programs: { dragonfly: dragonflyStandIn }, running: false };

async function server(
  bed: Bed,
  name: string,
  args: string[] = [],
  pod: { volumes?: object[]; mounts?: object[] } = {},
) {
  const container = {
    name: 'dragonfly',
    image: 'dragonfly',
    args: ['--admin_nopass', ...args],
    volumeMounts: pod.mounts,
  };
  await bed.apply({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name },
    spec: { containers: [container], volumes: pod.volumes },
  });
  await bed.condition(`Pod/${name}`, 'Ready');
}

async function follow(bed: Bed, replica: string, master: string) {
  await ask(bed, replica, 'REPLICAOF', await ipOf(bed, master), '9999');
  await bed.eventually(async () => /slave_repl_offset/.test(await ask(bed, replica, 'INFO', 'replication')));
}

test.concurrent('a replica copies a master that restarted empty, unless told to break the link', async ({
  start,
  expect,
}) => {
  const bed = await start(options);
  await Promise.all([
    server(bed, 'a'),
    server(bed, 'naive'),
    server(bed, 'wary', ['--break_replication_on_master_restart=true']),
  ]);
  await ask(bed, 'a', 'SET', 'key', 'value');
  await Promise.all([follow(bed, 'naive', 'a'), follow(bed, 'wary', 'a')]);
  expect(await ask(bed, 'naive', 'GET', 'key')).toBe('value');

  bed.node.crash('a');

  await bed.eventually(async () => expect(await ask(bed, 'naive', 'GET', 'key')).toBeNull());
  expect(await ask(bed, 'wary', 'GET', 'key')).toBe('value');
  expect(await ask(bed, 'wary', 'INFO', 'replication')).toMatch(/link_status:down.*slave_repl_offset/s);
});

test.concurrent('after a takeover the replica leads, and the old master exits without saving', async ({
  start,
  expect,
}) => {
  const bed = await start(options);
  const disk = { volumes: [{ name: 'data', emptyDir: {} }], mounts: [{ name: 'data', mountPath: '/data' }] };
  await Promise.all([server(bed, 'a', [], disk), server(bed, 'b')]);
  await follow(bed, 'b', 'a');
  await ask(bed, 'a', 'SET', 'key', 'value');

  expect(await ask(bed, 'b', 'REPLTAKEOVER', '10')).toBe('OK');

  expect(await ask(bed, 'b', 'INFO', 'replication')).toContain('role:master');
  expect(await ask(bed, 'b', 'GET', 'key')).toBe('value');
  await bed.eventually(async () => expect(await ask(bed, 'a', 'DBSIZE')).toBe(0));
});

test.concurrent('an old master that waits for a slow replica exits even if it is told to follow', async ({
  start,
  expect,
}) => {
  const bed = await start(options);
  await Promise.all(['a', 'b', 'slow'].map((name) => server(bed, name)));
  await Promise.all([follow(bed, 'b', 'a'), follow(bed, 'slow', 'a')]);
  bed.node.freeze('slow');
  await ask(bed, 'a', 'SET', 'key', 'value');
  await ask(bed, 'b', 'REPLTAKEOVER', '30');

  // The exit may cut off the answer.
  await ask(bed, 'a', 'REPLICAOF', await ipOf(bed, 'b'), '9999').catch(() => {});

  await bed.eventually(async () =>
    expect((await bed.get('Pod/a')).status.containerStatuses[0].restartCount).toBe(1),
  );
});

test.concurrent('clients need a password or an ACL user, and the admin port needs neither', async ({
  start,
  expect,
}) => {
  const bed = await start(options);
  await bed.apply(secret('acl', { users: 'USER reader ON >books ~* +get' }));
  const acl = {
    volumes: [{ name: 'acl', secret: { secretName: 'acl' } }],
    mounts: [{ name: 'acl', mountPath: '/acl' }],
  };
  await server(bed, 'a', ['--requirepass=open', '--aclfile=/acl/users'], acl);
  await ask(bed, 'a', 'SET', 'key', 'value');
  const client = await Caller.open({ host: await ipOf(bed, 'a'), port: 6379 });

  await expect(client.call('GET', 'key')).rejects.toThrow('NOAUTH');
  await client.call('AUTH', 'reader', 'books');
  expect(await client.call('GET', 'key')).toBe('value');
  await expect(client.call('DEL', 'key')).rejects.toThrow('NOPERM');
  await client.call('AUTH', 'open');
  expect(await client.call('DEL', 'key')).toBe(1);
});
