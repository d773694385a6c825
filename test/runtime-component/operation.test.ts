// The simulated node cannot run commands, so `exec` is a stand-in here. operation.node.test.ts runs real ones.
import { runtimeOperation } from '../../src/operators/runtime-component/operation/index.ts';
import { everyKillPoint, test } from '../support/index.ts';
import { livePods, operation, operators, running } from './support.ts';

const BACKUP = 'RuntimeOperation/backup';

function withExec(
  answer: (request) => Promise<object> | object = () => ({ exitCode: 0, output: 'saved\n' }),
) {
  const calls: any[] = [];
  const exec = async (request) => {
    calls.push(request);
    return answer(request);
  };
  const { task } = runtimeOperation;
  const run = (context) => task!.run({ ...context, exec });
  return { calls, operators: [...operators, { ...runtimeOperation, task: { ...task, run } }] };
}

test.concurrent('a command waits for its pod, runs once, and keeps its output', async ({ start, expect }) => {
  const { calls, operators } = withExec();
  const bed = await start({ operators });
  await bed.apply(operation());
  await bed.condition(BACKUP, 'Started', 'False');
  await running(bed, { statefulSet: {} });

  expect((await bed.ready(BACKUP)).status.execution).toMatchObject({ exitCode: 0, output: 'saved\n' });
  await bed.condition(BACKUP, 'Completed');
  await bed.patch(BACKUP, { spec: { command: ['again'] } });
  expect((await bed.condition(BACKUP, 'SpecHonored', 'False')).message).toContain(
    'create a new RuntimeOperation',
  );
  await bed.operator.restart();
  await bed.quiet();
  expect(calls).toEqual([{ pod: 'till-0', container: 'app', command: ['backup'], timeoutMs: 300_000 }]);
});

test.concurrent('a failure or a time-out is reported, and a slow command holds up no other', async ({
  start,
  expect,
}) => {
  const answers = {
    slow: new Promise(() => {}),
    fail: { exitCode: 3, output: 'full' },
    late: { output: '' },
  };
  const { operators } = withExec(({ command }) => answers[command[0]]);
  const bed = await start({ operators });
  await running(bed);
  const podName = (await livePods(bed))[0].metadata.name;
  await bed.apply(Object.keys(answers).map((name) => operation({ podName, command: [name] }, name)));

  expect((await bed.stalled('RuntimeOperation/fail', 'CommandFailed')).message).toContain('exited with 3');
  await bed.condition('RuntimeOperation/fail', 'Completed', 'False', 'Error');
  await bed.stalled('RuntimeOperation/late', 'CommandTimedOut');
  await bed.condition('RuntimeOperation/slow', 'Started');
});

test.concurrent("no command runs in a pod that is not a component's, whatever its labels say", async ({
  start,
  expect,
}) => {
  const { calls, operators } = withExec();
  const bed = await start({ operators });
  await running(bed);
  const { labels } = (await livePods(bed))[0].metadata;
  const spec = { containers: [{ name: 'app', image: 'vault:1' }] };
  for (const metadata of [
    { name: 'plain' },
    { name: 'labelled', labels: { 'rc.app.stacks/name': labels!['rc.app.stacks/name'] } },
  ]) {
    await bed.ready(await bed.apply({ apiVersion: 'v1', kind: 'Pod', metadata, spec }));
    const asked = await bed.apply(operation({ podName: metadata.name }, metadata.name));
    expect((await bed.condition(asked, 'Started', 'False')).message).toContain(
      'no RuntimeComponent in this namespace',
    );
  }
  await bed.quiet();
  expect(calls).toEqual([]);
});

test.concurrent('what the old operator started, or a process that died, is never run again', async ({
  start,
  expect,
}) => {
  const { calls, operators } = withExec();
  const bed = await start({ operators, running: false });
  const [started, completed] = ['Started', 'Completed'].map((type) => ({ type, status: 'True' }));
  const left = {
    finished: { conditions: [started, completed] },
    abandoned: { conditions: [started] },
    orphaned: { execution: { generation: 1, startedAt: '2024-01-01T00:00:00Z' } },
  };
  for (const [name, status] of Object.entries(left)) {
    await bed.patch(
      await bed.apply(operation({}, name)),
      { status },
      { subresource: 'status', manager: 'manager' },
    );
  }
  await bed.operator.start();
  await running(bed, { statefulSet: {} });

  await bed.ready('RuntimeOperation/finished');
  await bed.stalled('RuntimeOperation/abandoned', 'CommandInterrupted');
  await bed.stalled('RuntimeOperation/orphaned', 'CommandInterrupted');
  await bed.quiet();
  expect(calls).toEqual([]);
});

test.concurrent('a command runs at most once when the operator is killed after any write', async ({
  start,
  expect,
}) => {
  const callsOn = new Map();
  const begin = async () => {
    const { calls, operators } = withExec();
    const bed = await start({ operators });
    callsOn.set(bed, calls);
    return bed;
  };
  await everyKillPoint(begin, {
    arrange: (bed) => running(bed, { statefulSet: {} }),
    act: (bed) => bed.apply(operation()),
    async assert(bed) {
      await bed.eventually(async () =>
        (await bed.get(BACKUP)).status.conditions.some(({ type }) => type === 'Completed'),
      );
      expect(callsOn.get(bed)).toHaveLength(1);
    },
  });
});
