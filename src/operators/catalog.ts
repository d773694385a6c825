import type { Operator } from '../index.ts';

/** The operators by their API group, so that a command which needs one does not wait for all to load. */
export const catalog: Record<string, () => Promise<Operator[]>> = {
  'rc.app.stacks': async () => [
    (await import('./runtime-component/index.ts')).runtimeComponent,
    (await import('./runtime-component/operation/index.ts')).runtimeOperation,
  ],
  'dragonflydb.io': async () => [(await import('./dragonfly/index.ts')).dragonfly],
  'clickhouse.altinity.com': async () => [(await import('./clickhouse/index.ts')).clickhouse],
  'streaming.nats.io': async () => [(await import('./nats/index.ts')).natsStreaming],
  'nifi.konpyutaika.com': async () => (await import('./nifi/index.ts')).nifi,
};

/** Those of these groups; or all, if no group is given or one is not ours. */
export async function loadOperators(groups: string[] = []): Promise<Operator[]> {
  const narrow = groups.length > 0 && groups.every((group) => Object.hasOwn(catalog, group));
  const chosen = Object.entries(catalog).filter(([group]) => !narrow || groups.includes(group));
  return (await Promise.all(chosen.map(([, load]) => load()))).flat();
}
