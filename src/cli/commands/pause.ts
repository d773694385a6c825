import type { Command } from 'commander';
import { defineAction } from '../action.ts';
import { addExamples } from '../flags.ts';
import type { Product } from '../product.ts';

export function define(command: Command, product: Product): void {
  defineAction(command, product, {
    annotation: 'pause',
    done: 'paused; it will not fail over until you resume it',
    value: () => 'true',
  });
  addExamples(command, 'pause cache -n shop');
}
