import { everyKillPoint, test } from '../support/index.ts';
import { volumeChanges } from './storage-stories.ts';
import { withDragonfly } from './support.ts';

test.for(volumeChanges)(
  'a snapshot volume is $name with no write lost, whichever write the operator is killed after',
  async ({ name, story }, { start }) => {
    console.log(`${name}: ${await everyKillPoint(() => start(withDragonfly), story)} kill points`);
  },
);
