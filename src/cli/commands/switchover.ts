import type { Command } from 'commander';
import { defineAction } from '../action.ts';
import { addExamples } from '../flags.ts';
import type { Product } from '../product.ts';
import { reportOf } from '../report.ts';
import { type Found, labelOf } from '../targets.ts';

async function request(found: Found, { to }: { to?: string }): Promise<string> {
  const hooks = await found.operator.members?.hooks();
  if (!hooks?.handOver) throw new Error(`${labelOf(found)} has no lead that can be handed over`);
  const names = reportOf(found).members.map(({ name }) => name);
  if (names.length < 2) throw new Error(`${labelOf(found)} has no second member to take the lead`);
  if (to !== undefined && !names.includes(to)) {
    throw new Error(`${labelOf(found)} has no member "${to}"; choose from: ${names.join(', ')}`);
  }
  return new Date().toISOString() + (to ? `/${to}` : '');
}

export function define(command: Command, product: Product): void {
  command.option('--to <member>', 'the member that is to lead (default: the best placed one)');
  defineAction(command, product, {
    annotation: 'switchover',
    done: 'switchover requested',
    value: request,
    handled: ({ resource }, value) => resource.status?.handled?.switchover === value,
  });
  addExamples(command, 'switchover cache', 'switchover cache --to cache-2 --wait');
}
