import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Container, commandProgram, followReadinessProbe, test } from '../support/index.ts';
import { claim, configMap, containerStatus, pod, service, statefulSet } from './fixtures.ts';

/** A program that serves its pod's name, and hands each of its runs to the test. */
function recorded() {
  const runs: Container[] = [];
  const app = async (container: Container) => {
    runs.push(container);
    await container.listen(
      createServer((_, response) => response.end(container.pod.metadata.name)),
      8080,
    );
    container.setReady(true);
    await container.untilStopping();
    return 0;
  };
  return { runs, programs: { app } };
}

async function ask(ip: string, timeoutMs = 30_000) {
  return (await fetch(`http://${ip}:8080`, { signal: AbortSignal.timeout(timeoutMs) })).text();
}

test.concurrent('the pods of a StatefulSet have their own addresses, names and lasting data', async ({
  start,
  expect,
}) => {
  const { runs, programs } = recorded();
  const bed = await start({ programs });
  await bed.apply(service('peers', { clusterIP: 'None' }));
  await bed.apply(statefulSet);
  await bed.ready('Pod/web-1');
  const [first, second] = runs as [Container, Container];
  await bed.eventually(() => expect(first.resolve('peers')).toEqual([first.ip, second.ip]));
  expect(first.resolve(`web-1.peers.${bed.namespace}.svc.cluster.local`)).toEqual([second.ip]);
  expect(first.resolve('web-7.peers')).toEqual([]);
  expect([await ask(first.ip), await ask(second.ip)]).toEqual(['web-0', 'web-1']);

  writeFileSync(second.hostPath('/data/kept'), 'yes');
  writeFileSync(second.hostPath('/lost'), 'yes');
  const record = await bed.recordPods();
  await bed.delete('Pod/web-1');
  const again = await bed.eventually(() => runs[2] ?? false);
  expect(readFileSync(again.hostPath('/data/kept'), 'utf8')).toBe('yes');
  expect(existsSync(again.hostPath('/lost'))).toBe(false);
  expect(again.ip).not.toBe(second.ip);
  expect(record).toEqual({ restarted: ['web-1'], lowestReady: 1 });
});

test.concurrent('a pod waits for its Secret, and each start reads its variables afresh', async ({
  start,
  expect,
}) => {
  const { runs, programs } = recorded();
  const bed = await start({ programs });
  const env = [
    { name: 'WORD', valueFrom: { secretKeyRef: { name: 'auth', key: 'word' } } },
    { name: 'IP', valueFrom: { fieldRef: { fieldPath: 'status.podIP' } } },
  ];
  const secret = (word: string) => ({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'auth' },
    stringData: { word },
  });
  await bed.apply(pod('a', { env, args: ['$(WORD)@$(IP)', '$$(WORD)', '$(OTHER)'] }));
  await bed.eventually(async () =>
    expect((await containerStatus(bed, 'a')).state.waiting).toEqual({
      reason: 'CreateContainerConfigError',
      message: 'secret "auth" not found',
    }),
  );
  await bed.apply(secret('one'));
  const { status } = await bed.ready('Pod/a');
  expect(runs[0]?.args).toEqual([`one@${status.podIP}`, '$(WORD)', '$(OTHER)']);

  await bed.apply(secret('two'));
  bed.node.crash('a');
  await bed.eventually(async () =>
    expect(await containerStatus(bed, 'a')).toMatchObject({
      ready: true,
      restartCount: 1,
      lastState: { terminated: { exitCode: 137 } },
    }),
  );
  expect(runs[1]?.env.WORD).toBe('two');
});

test.concurrent('mounted files follow their ConfigMap, except under a subPath', async ({ start, expect }) => {
  const { runs, programs } = recorded();
  const bed = await start({ programs });
  const volumeMounts = [
    { name: 'config', mountPath: '/etc/app' },
    { name: 'config', mountPath: '/etc/a.conf', subPath: 'a' },
  ];
  await bed.apply(configMap('config', { a: '1', b: '1' }));
  await bed.apply(
    pod('a', { volumeMounts }, { volumes: [{ name: 'config', configMap: { name: 'config' } }] }),
  );
  await bed.ready('Pod/a');
  const container = runs[0]!;
  const read = (path: string) => readFileSync(container.hostPath(path), 'utf8');
  expect(read('/etc/app/b')).toBe('1');

  const changed = new Promise<void>((resolve) => container.onFilesChanged(resolve));
  await bed.apply(configMap('config', { a: '2' }));
  await changed;
  expect([read('/etc/app/a'), read('/etc/a.conf')]).toEqual(['2', '1']);
  expect(existsSync(container.hostPath('/etc/app/b'))).toBe(false);
});

test.concurrent('the restart policy decides what follows an exit', async ({ start, expect }) => {
  const bed = await start({ programs: { app: async ({ restartCount }) => (restartCount === 0 ? 3 : 0) } });
  await bed.apply([
    pod('never', {}, { restartPolicy: 'Never' }),
    pod('on-failure', {}, { restartPolicy: 'OnFailure' }),
    pod('always'),
  ]);
  await bed.eventually(async () => {
    expect((await bed.get('Pod/never')).status.phase).toBe('Failed');
    expect((await bed.get('Pod/on-failure')).status.phase).toBe('Succeeded');
    expect((await containerStatus(bed, 'always')).state.waiting.reason).toBe('CrashLoopBackOff');
  });
});

test.concurrent('a pod does not start without its image, its claim or its init containers', async ({
  start,
  expect,
}) => {
  const bed = await start();
  await bed.apply([
    pod('image', { image: 'app:nonexistent' }),
    pod('claim', {}, { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] }),
    pod('init', {}, { initContainers: [{ name: 'init', image: 'crashing' }] }),
  ]);
  await bed.eventually(async () => {
    expect((await containerStatus(bed, 'image')).state.waiting.reason).toBe('ImagePullBackOff');
    expect((await bed.get('Pod/init')).status.initContainerStatuses[0].restartCount).toBeGreaterThan(0);
  });
  expect((await bed.condition('Pod/claim', 'PodScheduled', 'False')).message).toContain('"data" not found');
  expect((await bed.list('Pod')).map(({ status }) => status.phase)).toEqual([
    'Pending',
    'Pending',
    'Pending',
  ]);

  await bed.apply([claim('data', '1Gi'), pod('image')]);
  await bed.ready('Pod/claim');
  await bed.ready('Pod/image');
});

test.concurrent('a pod is Ready only with its gates open and its probe passing', async ({ start }) => {
  let healthy = false;
  const app = async (container: Container) => {
    await container.listen(
      createServer((_, response) => response.writeHead(healthy ? 200 : 503).end()),
      8080,
    );
    followReadinessProbe(container);
    await container.untilStopping();
    return 0;
  };
  const bed = await start({ programs: { app } });
  const readinessGates = [{ conditionType: 'example.com/open' }];
  await bed.apply(pod('a', { readinessProbe: { httpGet: { port: 8080 } } }, { readinessGates }));
  await bed.condition('Pod/a', 'Ready', 'False', 'ContainersNotReady');
  healthy = true;
  await bed.condition('Pod/a', 'Ready', 'False', 'ReadinessGatesNotReady');
  const conditions = [{ type: 'example.com/open', status: 'True' }];
  await bed.patch('Pod/a', { status: { conditions } }, { subresource: 'status', strategic: true });
  await bed.ready('Pod/a');

  const release = bed.node.holdUnready(() => true);
  await bed.condition('Pod/a', 'Ready', 'False');
  release();
  await bed.ready('Pod/a');
});

test.concurrent('a process is asked to stop, and killed when its grace period is over', async ({
  start,
  expect,
}) => {
  const app = commandProgram('trap "echo asked" TERM; echo "up on $POD_IP"; while :; do sleep 1; done');
  const bed = await start({ programs: { app } });
  await bed.apply(pod('a', {}, { terminationGracePeriodSeconds: 2 }));
  const { status } = await bed.ready('Pod/a');
  await bed.eventually(() => expect(bed.node.logs('a')).toContain(`[main] up on ${status.podIP}`));
  await bed.delete('Pod/a');
  await bed.gone('Pod/a');
  expect(bed.node.logs('a')).toContain('[main] asked');
});

test.concurrent('a frozen pod answers nothing and is not deleted until it thaws', async ({
  start,
  expect,
}) => {
  const bed = await start(recorded());
  await bed.apply(pod('a'));
  const { status } = await bed.ready('Pod/a');
  expect(await ask(status.podIP)).toBe('a');
  bed.node.freeze('a');
  await expect(ask(status.podIP, 300)).rejects.toThrow('timeout');
  const answer = ask(status.podIP);
  bed.node.thaw('a');
  expect(await answer).toBe('a');

  bed.node.freeze('a');
  await bed.delete('Pod/a');
  await sleep(500);
  expect((await bed.get('Pod/a')).status).toEqual(status);
  bed.node.thaw('a');
  await bed.gone('Pod/a');
});

test.concurrent('a pod can hang on shutdown, or fail for good', async ({ start, expect }) => {
  const bed = await start();
  await bed.apply([pod('hangs', {}, { terminationGracePeriodSeconds: 1 }), pod('fails')]);
  await Promise.all([bed.ready('Pod/hangs'), bed.ready('Pod/fails')]);
  const release = bed.node.hangOnShutdown('hangs');
  await bed.delete('Pod/hangs');
  bed.node.fail('fails');
  await bed.eventually(async () => expect((await bed.get('Pod/fails')).status.phase).toBe('Failed'));
  await sleep(1200);
  expect((await bed.get('Pod/hangs')).status.phase).toBe('Running');
  release();
  await bed.gone('Pod/hangs');
});

test.concurrent('claims grow if their class allows it, and their data goes with them', async ({
  start,
  expect,
}) => {
  const bed = await start();
  const status = async (name: string) => (await bed.get(`PersistentVolumeClaim/${name}`)).status;
  await bed.apply([claim('a', '1Gi'), claim('b', '1Gi', 'fixed')]);
  const path = await bed.eventually(() => bed.node.claimPath('b') && bed.node.claimPath('a'));
  await expect(bed.apply(claim('b', '2Gi', 'fixed'))).rejects.toThrow('must support resize');

  const release = bed.node.failExpansion('a');
  await bed.apply(claim('a', '2Gi'));
  await bed.eventually(async () =>
    expect((await status('a')).conditions[1].type).toBe('ControllerResizeError'),
  );
  expect((await status('a')).capacity.storage).toBe('1Gi');
  release();
  await bed.eventually(async () => expect((await status('a')).capacity.storage).toBe('2Gi'));

  expect(existsSync(path)).toBe(true);
  await bed.delete('PersistentVolumeClaim/a');
  await bed.eventually(() => !existsSync(path));
});

test.concurrent('admission classes a load balancer and refuses chosen writes, as the audit log shows', async ({
  start,
  expect,
}) => {
  const bed = await start();
  await bed.setLoadBalancerClass('example.com/nlb');
  const created = await bed.apply(service('web', { type: 'LoadBalancer' }));
  expect(created.spec.loadBalancerClass).toBe('example.com/nlb');
  await bed.eventually(async () =>
    expect((await bed.get(created)).status.loadBalancer.ingress).toHaveLength(1),
  );

  const writes = await bed.writesDuring(
    async () => {
      const lift = await bed.refuse({ resource: 'services', operations: ['UPDATE'], message: 'frozen' });
      await expect(bed.annotate(created, { a: 'b' })).rejects.toThrow('denied the request: frozen');
      lift();
      await bed.annotate(created, { a: 'b' });
    },
    { userAgent: 'test-user' },
  );
  expect(writes).toMatchObject([
    { verb: 'patch', resource: 'services', name: 'web', code: 403 },
    { verb: 'patch', resource: 'services', name: 'web', code: 200 },
  ]);
});
