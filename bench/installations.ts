import { installation, query, type Shape } from '../test/clickhouse/support.ts';
import { CLICKHOUSE } from '../test/support/real-node/images.ts';
import type { Lab } from './lab.ts';

export const HOSTS = 'clickhouse.altinity.com/chi=db';
const readinessProbe = { httpGet: { path: '/ping', port: 'http' }, periodSeconds: 1 };

/** Applies a shape, and resolves to the seconds and the writes until the status says that it is complete. */
export async function complete(
  lab: Lab,
  taskID: string,
  shape: Shape,
  name = 'db',
): Promise<{ seconds: number; writes: number }> {
  const resource = installation({
    image: CLICKHOUSE,
    ...shape,
    container: { readinessProbe, ...shape.container },
    spec: { taskID },
  });
  const [before, startedAt] = [await lab.writes(), performance.now()];
  const applied = await lab.apply({ ...resource, metadata: { name } });
  const isComplete = async (): Promise<boolean> => {
    const { status } = await lab.get(applied);
    return status?.status === 'Completed' && status.taskIDsCompleted?.includes(taskID);
  };
  await lab.until(`task ${taskID} to complete`, isComplete, 100);
  const seconds = (performance.now() - startedAt) / 1000;
  return { seconds, writes: (await lab.writes()).length - before.length };
}

/** Waits until each of `hosts` servers gives this answer. */
export async function verifyAnswers(
  lab: Lab,
  hosts: number,
  text: string,
  answer: string,
  password = 'first',
): Promise<void> {
  await lab.until(`${hosts} servers to answer ${answer}`, async () => {
    const pods = await lab.list('Pod', HOSTS);
    const answers = await Promise.all(
      pods.map(({ status }) => query(status.podIP, text, { password }).catch(String)),
    );
    return answers.filter((each) => each === answer).length === hosts;
  });
}
