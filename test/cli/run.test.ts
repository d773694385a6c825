import { join } from 'node:path';
import { writeKubeconfig } from '../../src/sandbox/access.ts';
import { dragonflyStandIn, test } from '../support/index.ts';
import { component, dragonfly, keelson, operatorOn } from './fixtures.ts';
import { folderOf } from './scratch.ts';

const only = ['--operators', 'runtime-component'];

test.concurrent('the operator works with the arguments and the rights of its manifests', async ({
  start,
  expect,
}) => {
  const bed = await start({ programs: { dragonfly: dragonflyStandIn } });
  const { namespace } = bed;
  const manifests = await keelson([
    'manifests',
    '-n',
    namespace,
    '--watch-namespaces',
    namespace,
    '--replicas=0',
  ]);
  expect(await bed.kubectl(['apply', '-f', '-'], { input: manifests.stdout })).toMatchObject({ code: 0 });
  const token = (await bed.kubectl(['create', 'token', 'keelson'])).stdout.trim();
  const kubeconfig = writeKubeconfig(join(folderOf(), 'config'), { ...bed.access, token }, { namespace });
  const { args } = (await bed.get('Deployment/keelson')).spec.template.spec.containers[0];
  const operator = await operatorOn(bed, args, 'leading', kubeconfig);

  await bed.ready(await bed.apply(dragonfly('cache')));
  const replica = (await bed.list('Pod', 'role=replica'))[0]!.metadata.name;
  expect(await bed.cli(['switchover', 'cache', '--to', replica, '--wait'])).toMatchObject({ code: 0 });
  expect((await bed.cli(['status'])).stdout).toMatch(new RegExp(`${replica} +master +Healthy`));
  const pods = await bed.recordPods();
  expect(await bed.cli(['restart', 'cache', '--wait'])).toMatchObject({ code: 0 });
  expect(pods.restarted).toHaveLength(2);
  expect(operator.output.stderr).not.toContain('forbidden');

  const may = async (...what: string[]) =>
    (await bed.kubectl(['auth', 'can-i', '--kubeconfig', kubeconfig, ...what])).stdout.trim();
  expect(await may('get', 'secrets')).toBe('yes');
  expect(await may('get', 'secrets', '-n', 'default')).toBe('no');
  expect(await may('create', 'pods', '--subresource=exec')).toBe('no');
  operator.child.kill();
});

test.concurrent('on SIGTERM the standby takes over, without waiting for the lease to run out', async ({
  start,
  expect,
}) => {
  const bed = await start();
  const args = [...only, '--lease-seconds', '3600'];
  const leader = await operatorOn(bed, args);
  const standby = await operatorOn(bed, args, 'standing by');
  expect((await fetch(`http://${standby.host}/readyz`)).status).toBe(200);
  await bed.ready(await bed.apply(component('web')));
  const metrics = async ({ host }: { host: string }) => (await fetch(`http://${host}/metrics`)).text();
  expect(await metrics(leader)).toContain(
    'keelson_writes_total{controller="runtimecomponent",kind="deployments"',
  );
  expect(await metrics(standby)).not.toContain('keelson_writes_total{');
  expect(leader.host).toMatch(/^127\.0\.0\.1:/);

  leader.child.kill('SIGTERM');
  expect(await leader.exited).toBe(0);
  await bed.ready(await bed.patch('RuntimeComponent/web', { spec: { replicas: 2 } }));
  await bed.eventually(async () =>
    expect(await metrics(standby)).toMatch(/keelson_resource_ready{.*"web"} 1/),
  );
  await bed.delete('RuntimeComponent/web');
  await bed.eventually(async () => expect(await metrics(standby)).not.toContain('"web"'));
  standby.child.kill();
});

test.concurrent('a leader that wakes after losing its lease writes nothing, and exits', async ({
  start,
  expect,
}) => {
  const bed = await start();
  const args = [...only, '--lease-seconds', '6'];
  const sleeper = await operatorOn(bed, args);
  sleeper.child.kill('SIGSTOP');
  const successor = await operatorOn(bed, args);
  successor.child.kill();
  await successor.exited;

  await bed.apply(component('web'));
  const wake = async () => {
    sleeper.child.kill('SIGCONT');
    expect(await sleeper.exited).toBe(1);
  };
  expect(await bed.writesDuring(wake, { userAgent: 'keelson/' })).toEqual([]);
  expect(sleeper.output.stderr).toContain('lost the lease');
});

test.concurrent('each shard has its own lease and its own resources, and one can be moved', async ({
  start,
  expect,
}) => {
  const bed = await start();
  await bed.apply([component('small'), component('big', { 'keelson.dev/shard': 'big' })]);
  const main = await operatorOn(bed, only);
  await bed.ready('RuntimeComponent/small');
  expect(await bed.find('Deployment/big')).toBeUndefined();
  const shard = await operatorOn(bed, [...only, '--shard', 'big']);
  await bed.ready('RuntimeComponent/big');
  expect((await bed.list('Lease')).map(({ metadata }) => metadata.name)).toEqual(['keelson', 'keelson-big']);

  const pods = await bed.recordPods();
  await bed.patch('RuntimeComponent/small', { metadata: { labels: { 'keelson.dev/shard': 'big' } } });
  main.child.kill();
  await bed.ready(await bed.patch('RuntimeComponent/small', { spec: { replicas: 2 } }));
  expect(pods.restarted).toEqual([]);
  shard.child.kill();
});

test.concurrent('a kind that runs commands in pods says that it is turned off', async ({ start, expect }) => {
  const bed = await start();
  const operator = await operatorOn(bed, ['--no-leader-elect']);
  const spec = { podName: 'web', command: ['true'] };
  const operation = {
    apiVersion: 'rc.app.stacks/v1',
    kind: 'RuntimeOperation',
    metadata: { name: 'go' },
    spec,
  };
  expect((await bed.stalled(await bed.apply(operation))).message).toContain('--allow-exec');
  expect(await bed.list('Lease')).toEqual([]);
  operator.child.kill();
});
