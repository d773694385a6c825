import {
  done,
  type ExecResult,
  messageOf,
  type Outcome,
  progressed,
  stalled,
  type TaskContext,
  waiting,
} from '../../../index.ts';
import { type Ending, executionOf, INTERRUPTED } from './execution.ts';
import type { Settings } from './render.ts';

/** The commands that this process started, by the operation's UID, until their end is in the status. */
const started = new Map<string | undefined, { ending?: Ending }>();
/** Bounds the memory held for operations that were deleted while they ran. */
const KEEP_ENDING_MS = 3_600_000;

function endingOf({ exitCode, output }: ExecResult): Ending {
  if (exitCode === undefined) {
    return {
      result: 'TimedOut',
      output,
      message: 'the command outlasted spec.timeoutSeconds, and may still run',
    };
  }
  const result = exitCode === 0 ? 'Succeeded' : 'Failed';
  return { result, exitCode, output, message: `the command exited with ${exitCode}` };
}

async function execute({ resource, settings, exec }: TaskContext<Settings>): Promise<void> {
  const { uid } = resource.metadata;
  const entry: { ending?: Ending } = {};
  started.set(uid, entry);
  const ending = await exec(settings.request).then(
    endingOf,
    (error): Ending => ({
      result: 'Interrupted',
      message: `the command gave no exit code: ${messageOf(error)}`,
    }),
  );
  entry.ending = { ...ending, finishedAt: new Date().toISOString() };
  setTimeout(() => started.delete(uid), KEEP_ENDING_MS).unref();
}

/** In steps of five: a wait that keeps its wording for long counts as stalled, and this one has its own limit. */
function minutesSince(time = ''): number {
  return 5 * (Math.floor((Date.now() - Date.parse(time)) / 300_000) + 1);
}

export async function run(context: TaskContext<Settings>): Promise<Outcome> {
  const { resource, settings } = context;
  const { uid, generation = 0 } = resource.metadata;
  const execution = executionOf(resource);
  if (!execution) {
    if (settings.obstacle) return waiting(settings.obstacle);
    await context.report({ execution: { generation, startedAt: new Date().toISOString() } });
    void execute(context);
    return progressed(`started the command in Pod/${settings.request.pod}`);
  }
  if (!execution.result) {
    const ending = started.has(uid) ? started.get(uid)?.ending : INTERRUPTED;
    if (!ending)
      return waiting(`the command has been running for up to ${minutesSince(execution.startedAt)} minutes`);
    await context.report({ execution: { ...execution, ...ending } });
    started.delete(uid);
    return progressed(ending.message);
  }
  if (execution.result === 'Succeeded') return done;
  const remedy = 'it is never run again; to retry, create a new RuntimeOperation';
  return stalled(`Command${execution.result}`, `${execution.message}; ${remedy}`);
}
