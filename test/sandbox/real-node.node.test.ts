import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { BUSYBOX, busyboxImage, test } from '../support/real-node/index.ts';
import { service, statefulSet } from './fixtures.ts';

test('real containers serve a claim through a Service, and survive a crash, a cut and growth', async ({
  start,
  expect,
}) => {
  const bed = await start({ images: [busyboxImage()] });
  const ask = async (host: string) => {
    const response = await fetch(`http://${host}.${bed.namespace}:8080/name`, {
      signal: AbortSignal.timeout(1000),
    });
    return response.text();
  };
  await bed.apply([service('peers', { clusterIP: 'None' }), service('web', { ports: [{ port: 8080 }] })]);
  await bed.apply(statefulSet.replace('image: app', `image: "${BUSYBOX}"`));
  await bed.ready('Pod/web-1');
  for (const name of ['web-0', 'web-1'])
    writeFileSync(join(bed.node.claimPath(`data-${name}`), 'name'), name);
  await bed.eventually(async () => expect(await ask('web')).toMatch(/^web-[01]$/));
  const peer = await bed.kubectl(['exec', 'web-0', '--', 'wget', '-qO-', 'web-1.peers:8080/name']);
  expect(peer).toMatchObject({ code: 0, stdout: 'web-1' });

  await bed.node.freeze('web-0');
  await expect(ask('web-0.peers')).rejects.toThrow('timeout');
  await bed.node.thaw('web-0');
  await bed.node.crash('web-0');
  await bed.patch('PersistentVolumeClaim/data-web-0', {
    spec: { resources: { requests: { storage: '2Gi' } } },
  });
  await bed.eventually(async () => {
    expect((await bed.get('Pod/web-0')).status.containerStatuses[0].restartCount).toBe(1);
    expect((await bed.get('PersistentVolumeClaim/data-web-0')).status.capacity.storage).toBe('2Gi');
    expect(await ask('web-0.peers')).toBe('web-0');
  });
});

test("the machine's own kernel settings are read-only on the node", ({ expect }) => {
  expect(readFileSync('/proc/self/mounts', 'utf8')).toContain(' /proc/sys proc ro,');
});
