import type { Command } from 'commander';
import { defineAction } from '../action.ts';
import { addExamples } from '../flags.ts';
import type { Product } from '../product.ts';

export function define(command: Command, product: Product): void {
  defineAction(command, product, {
    annotation: 'restart',
    done: 'restart requested',
    value: () => new Date().toISOString(),
    handled: ({ resource }, value) => resource.status?.handled?.restart === value,
  });
  addExamples(command, 'restart cache', 'restart cache -n shop --wait');
}
