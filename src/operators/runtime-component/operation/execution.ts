import type { Json, Resource, Summary } from '../../../index.ts';
import { condition, versions } from '../status.ts';

export type Ending = {
  result: 'Succeeded' | 'Failed' | 'TimedOut' | 'Interrupted';
  message: string;
  finishedAt?: string;
  exitCode?: number;
  output?: string;
};

/** `status.execution`. It is written before the command starts, so its presence is what prevents a second run. */
export type Execution = Partial<Ending> & { generation?: number; startedAt?: string };

export const INTERRUPTED: Ending = {
  result: 'Interrupted',
  message: 'the operator stopped after it had claimed the command, so whether it ran is unknown',
};

/** The Runtime Component Operator kept only conditions. */
export function executionOf({ status }: Resource): Execution | undefined {
  if (status?.execution) return status.execution as Execution;
  const [started, completed] = ['Started', 'Completed'].map((wanted) =>
    status?.conditions?.find(({ type }) => type === wanted),
  );
  if (completed?.status === 'True') return { result: 'Succeeded', message: completed.message ?? '' };
  if (started?.status !== 'True') return undefined;
  return completed ? { result: 'Failed', message: completed.message ?? '' } : INTERRUPTED;
}

export function executionStatus({
  resource,
  message,
}: Summary<unknown, never>): Record<string, Json | undefined> {
  const execution = executionOf(resource);
  if (!execution) return { conditions: [condition('Started', false, 'Waiting', message)] };
  const conditions = [condition('Started', true, 'Started')];
  if (execution.result) {
    const succeeded = execution.result === 'Succeeded';
    conditions.push(condition('Completed', succeeded, succeeded ? 'Succeeded' : 'Error', execution.message));
  }
  return { conditions, execution, versions };
}
