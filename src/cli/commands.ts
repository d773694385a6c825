import type { Command } from 'commander';
import type { Product } from './product.ts';

export interface CommandEntry {
  /** The heading under which help lists it. */
  group: 'Inspect' | 'Act' | 'Install' | 'Develop';
  summary: string;
  /** Only the command that is asked for is loaded. `define` adds its flags, its help and its action. */
  load(): Promise<{ define(command: Command, product: Product): void }>;
  /** The exit status after an error, where 1 means something else. */
  errorStatus?: number;
}

/** What every program built on the SDK has. */
export const operatorCommands: Record<string, CommandEntry> = {
  status: {
    group: 'Inspect',
    summary: 'Show resources, their members, and what they wait for',
    load: () => import('./commands/status.ts'),
  },
  plan: {
    group: 'Inspect',
    summary: 'Show what a change would do, and store nothing',
    load: () => import('./commands/plan.ts'),
    errorStatus: 2,
  },
  render: {
    group: 'Inspect',
    summary: 'Print the objects for a resource, with no cluster',
    load: () => import('./commands/render.ts'),
  },

  restart: {
    group: 'Act',
    summary: 'Restart the members of a resource, one at a time',
    load: () => import('./commands/restart.ts'),
  },
  switchover: {
    group: 'Act',
    summary: 'Move the lead to another member',
    load: () => import('./commands/switchover.ts'),
  },
  pause: {
    group: 'Act',
    summary: 'Stop changing a resource, failovers included',
    load: () => import('./commands/pause.ts'),
  },
  resume: {
    group: 'Act',
    summary: 'Undo pause',
    load: () => import('./commands/resume.ts'),
  },
  approve: {
    group: 'Act',
    summary: 'Allow one step that waits for approval',
    load: () => import('./commands/approve.ts'),
  },

  run: {
    group: 'Install',
    summary: 'Run the operator',
    load: () => import('./commands/run.ts'),
  },
  manifests: {
    group: 'Install',
    summary: 'Print what installs the operator',
    load: () => import('./commands/manifests.ts'),
  },
  chart: {
    group: 'Install',
    summary: 'Write a Helm chart',
    load: () => import('./commands/chart.ts'),
  },
};
