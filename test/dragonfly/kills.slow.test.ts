import { test } from '../support/index.ts';
import { volumeChanges } from './storage-stories.ts';
import { withDragonfly } from './support.ts';

/** A hand-over needs two writes in a row, or it is undone and begun again. */
const LIVES = [1, 2, 3, 4, 1, 5];

test.concurrent.for(volumeChanges)(
  'a snapshot volume is $name with no write lost, by an operator that keeps being killed',
  async ({ story }, { start, expect }) => {
    const bed = await start(withDragonfly);
    await story.arrange?.(bed);
    let kills = 0;
    const keepKilling = async () => {
      for (;;) {
        await bed.operator.killAfter(LIVES[kills % LIVES.length]!);
        kills++;
        // The end of the test may overtake a start.
        bed.operator.start().catch(() => {});
      }
    };
    void keepKilling();

    await story.act(bed);
    await story.assert(bed);

    // Growing can take as few as three writes.
    expect(kills).toBeGreaterThan(0);
  },
);
