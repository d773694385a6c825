import { runtimeOperation } from '../../src/operators/runtime-component/operation/index.ts';
import { BUSYBOX, busyboxImage, test } from '../support/real-node/index.ts';
import { operation, operators, running } from './support.ts';

test('commands run in a real container, which finds its certificate', async ({ start, expect }) => {
  const bed = await start({ operators: [...operators, runtimeOperation], images: [busyboxImage()] });
  await running(bed, {
    applicationImage: BUSYBOX,
    manageTLS: true,
    statefulSet: {},
    securityContext: { runAsUser: 1001 },
  });
  const shell = (script: string) => ['sh', '-c', script];
  const commands = {
    succeeds: { command: shell('echo ran >> /tmp/runs; head -1 $TLS_DIR/tls.crt') },
    fails: { command: shell('echo full >&2; exit 3') },
    floods: { command: shell('seq 200000') },
    hangs: { command: shell('echo working; sleep 600'), timeoutSeconds: 5 },
    absent: { command: ['no-such-program'] },
  };
  await bed.apply(Object.entries(commands).map(([name, spec]) => operation(spec, name)));
  const ended = (name: string) =>
    bed.eventually(async () => {
      const { execution } = (await bed.get(`RuntimeOperation/${name}`)).status;
      return execution.result !== undefined && execution;
    });

  expect(await ended('succeeds')).toMatchObject({ exitCode: 0, output: '-----BEGIN CERTIFICATE-----\n' });
  expect(await ended('fails')).toMatchObject({ result: 'Failed', exitCode: 3, output: 'full\n' });
  expect((await ended('floods')).output.slice(-14)).toBe('199999\n200000\n');
  expect(await ended('hangs')).toMatchObject({ result: 'TimedOut', output: 'working\n' });
  expect((await ended('absent')).message).toContain('no-such-program');

  await bed.operator.restart();
  await bed.quiet();
  expect((await bed.kubectl(['exec', 'till-0', '--', 'cat', '/tmp/runs'])).stdout).toBe('ran\n');
});
