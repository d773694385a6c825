import { execInPod } from '../../kube/exec.ts';
import type { TaskContext } from '../hooks.ts';
import type { Pass } from './pass.ts';

function taskContext(pass: Pass, settings: unknown, signal: AbortSignal): TaskContext<unknown> {
  const { runtime, store, key } = pass;
  const { namespace } = pass.resource.metadata;
  return {
    ...pass.context(settings),
    signal,
    report: (fields) => store.save(fields),
    exec: async (request) => {
      if (!runtime.operator.task?.exec) throw new Error('the task does not declare "exec"');
      runtime.options.guard?.();
      try {
        return await execInPod(runtime.options.connection, { ...request, namespace, signal: runtime.signal });
      } finally {
        runtime.wake(key);
      }
    },
  };
}

export async function runTask(pass: Pass, settings: unknown): Promise<void> {
  const { task } = pass.runtime.operator;
  if (!task) return;
  await pass.call('do its work', (signal) => task.run(taskContext(pass, settings, signal)));
}
