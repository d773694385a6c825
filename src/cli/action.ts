import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import { actions } from '../engine/annotations.ts';
import { kindOf } from '../engine/operator.ts';
import type { Client } from '../kube/client.ts';
import { withCluster } from './cluster.ts';
import { addClusterFlags, addOutputFlag, type ClusterFlags, duration } from './flags.ts';
import type { Product } from './product.ts';
import { reportOf } from './report.ts';
import { type Found, find, labelOf, parseTargets } from './targets.ts';
import { complain, printJson, withProgress } from './terminal.ts';

interface ActionFlags extends ClusterFlags {
  output: 'text' | 'json';
  wait?: boolean;
  timeout: number;
}

/** A command that only sets one annotation. */
export interface Action<Flags> {
  annotation: keyof typeof actions;
  /** The annotation's new value, or null to remove it. Throws if the resource cannot take the action. */
  value(found: Found, flags: Flags): string | null | Promise<string>;
  /** Follows the resource's name in the output. */
  done: string;
  /** Adds `--wait`, which lasts until the resource is ready and this holds. */
  handled?(now: Found, value: string | null): boolean;
}

const POLL_MS = 500;

async function named(client: Client, product: Product, words: string[], namespace: string): Promise<Found[]> {
  const lists = parseTargets(await product.operators(), words).map(async (target) => {
    if (!target.name) throw new Error(`name a resource, as in ${words[0]}/NAME`);
    const { found } = await find(client, target, { namespace });
    if (found.length > 1)
      throw new Error(
        `"${target.name}" may mean ${found.map(({ operator: { api } }) => `${api.plural}.${api.group}/${target.name}`).join(' or ')}; pick one`,
      );
    return found;
  });
  return (await Promise.all(lists)).flat();
}

function finished(
  client: Client,
  found: Found,
  handled: (now: Found) => boolean,
  deadline: number,
): Promise<void> {
  const label = labelOf(found);
  return withProgress(async (show) => {
    for (; ; await sleep(POLL_MS)) {
      const resource = await client.get(kindOf(found.operator.api), found.resource.metadata);
      if (!resource) throw new Error(`${label} was deleted`);
      const now = { ...found, resource };
      const { state, message } = reportOf(now);
      if (handled(now) && state === 'Ready') return;
      if (handled(now) && state === 'Stalled') throw new Error(`${label} is stalled: ${message}`);
      const waiting = handled(now) ? message : 'waiting for the operator to take it up';
      if (Date.now() > deadline) throw new Error(`timed out on ${label}, and the request stands: ${waiting}`);
      show(`${label}: ${waiting}`);
    }
  });
}

export function defineAction<Flags>(command: Command, product: Product, action: Action<Flags>): Command {
  const key = actions[action.annotation];
  const { handled } = action;
  addOutputFlag(addClusterFlags(command), 'text', 'json')
    .argument('<resource...>', 'KIND/NAME, KIND NAME, or a NAME that only one kind has')
    .addHelpText('after', `\nThis changes only the annotation ${key}, which you can also set by hand.`);
  if (handled) {
    const timeout = command.createOption('--timeout <duration>', 'how long to wait').argParser(duration);
    command
      .option('--wait', 'wait until it is done')
      .addOption(timeout.default(600_000, '10m').implies({ wait: true }));
  }
  return command.action((words: string[], flags: ActionFlags & Flags) =>
    withCluster(flags, async (client, namespace) => {
      const resources = await named(client, product, words, namespace);
      const changes = await Promise.all(
        resources.map(async (found) => ({ found, value: await action.value(found, flags) })),
      );
      for (const { found, value } of changes) {
        const { operator, resource } = found;
        const patch = { metadata: { uid: resource.metadata.uid, annotations: { [key]: value } } };
        await client.patch(kindOf(operator.api), resource.metadata, patch);
        if (flags.output === 'json')
          printJson({ resource: labelOf(found), namespace, annotation: key, value });
        else console.log(`${labelOf(found)} ${action.done}`);
        if (action.annotation !== 'pause' && reportOf(found).state === 'Paused') {
          complain('warning', `${labelOf(found)} is paused, so nothing happens until you resume it`);
        }
      }
      if (!flags.wait || !handled) return;
      const deadline = Date.now() + flags.timeout;
      for (const { found, value } of changes) {
        await finished(client, found, (now) => handled(now, value), deadline);
        if (flags.output === 'text') console.log(`${labelOf(found)} is ready`);
      }
    }),
  );
}
