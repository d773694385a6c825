import type { PodRunner, Testbed } from './testbed.ts';

export interface Story<Bed> {
  /** Brings the testbed to where the story begins. The operator is not killed here. */
  arrange?(bed: Bed): Promise<unknown>;
  act(bed: Bed): Promise<unknown>;
  /** Waits for the end of the story, and checks it. */
  assert(bed: Bed): Promise<unknown>;
}

/**
 * Tells a story again and again, each time on a new testbed: the operator is killed and restarted after its
 * first write, then after its second, and so on until the story ends first. Resolves to the number of kills.
 */
export async function everyKillPoint<Bed extends Testbed<PodRunner>>(
  start: () => Promise<Bed>,
  story: Story<Bed>,
  { concurrency = 4 }: { concurrency?: number } = {},
): Promise<number> {
  let next = 1;
  let kills = 0;
  let failed = false;
  const tellOn = async (): Promise<void> => {
    try {
      while (!failed && (await tell(await start(), story, next++))) kills++;
    } catch (error) {
      failed = true;
      throw error;
    }
  };
  const outcomes = await Promise.allSettled(Array.from({ length: concurrency }, tellOn));
  for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
  if (kills === 0)
    throw new Error('The story ended before the operator could be killed, so it shows nothing.');
  return kills;
}

/** Resolves to whether the operator got far enough to be killed. */
async function tell<Bed extends Testbed<PodRunner>>(
  bed: Bed,
  story: Story<Bed>,
  writes: number,
): Promise<boolean> {
  let revived: Promise<void> | undefined;
  let over = false;
  try {
    await story.arrange?.(bed);
    void bed.operator.killAfter(writes).then(() => {
      if (!over) revived = bed.operator.start();
    });
    await story.act(bed);
    await story.assert(bed);
    return revived !== undefined;
  } catch (error) {
    if (error instanceof Error)
      error.message = `With the operator killed after write ${writes}: ${error.message}`;
    throw error;
  } finally {
    over = true;
    await revived;
    await bed.close();
  }
}
