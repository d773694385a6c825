import type { Command } from 'commander';
import { defineAction } from '../action.ts';
import { addExamples } from '../flags.ts';
import type { Product } from '../product.ts';

export function define(command: Command, product: Product): void {
  defineAction(command, product, { annotation: 'pause', done: 'resumed', value: () => null });
  addExamples(command, 'resume cache -n shop');
}
