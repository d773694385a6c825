import type { Command } from 'commander';
import { actions } from '../../engine/annotations.ts';
import { defineAction } from '../action.ts';
import { addExamples, commaList } from '../flags.ts';
import type { Product } from '../product.ts';
import { reportOf } from '../report.ts';
import { type Found, labelOf } from '../targets.ts';

/** Keeps the earlier approvals, since their steps may still be under way. */
function approved(found: Found, { step: steps = [] }: { step?: string[] }): string {
  const { approvals } = reportOf(found);
  if (approvals.length === 0) throw new Error(`${labelOf(found)} waits for no approval`);
  const unknown = steps.find((step) => !approvals.some(({ id }) => id === step));
  if (unknown || steps.length === 0) {
    const problem = unknown ? `has no step "${unknown}"` : 'waits for approval';
    const choices = approvals.map(({ id, risk }) => `\n  --step ${id}  ${risk}`);
    throw new Error(`${labelOf(found)} ${problem}; name the step that you accept:${choices.join('')}`);
  }
  const earlier = found.resource.metadata.annotations?.[actions.approve]?.split(',') ?? [];
  return [...new Set([...earlier, ...steps])].filter(Boolean).join(',');
}

export function define(command: Command, product: Product): void {
  command.option(
    '--step <id>',
    'the step to allow; without it, the steps and their risks are listed',
    commaList,
  );
  defineAction(command, product, { annotation: 'approve', done: 'approved', value: approved });
  addExamples(command, 'approve cache', 'approve cache --step rebuild-3f9a1c');
}
