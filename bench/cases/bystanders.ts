import pMap from 'p-map';
import type { Case, Contender } from '../case.ts';
import { CONCURRENCY, createFleet, fleetWritten } from '../dragonflies.ts';
import { Lab } from '../lab.ts';

const FLEET = 20;

function peakAmong(contender: Contender, bystanders: number): Promise<number> {
  return Lab.use({}, async (lab) => {
    const secret = (name: string): object => ({
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name },
      stringData: { password: 'x'.repeat(10_000) },
    });
    const spec = { containers: [{ name: 'main', image: 'other' }] };
    const create = async (name: string): Promise<void> => {
      await lab.create(secret(name));
      await lab.create({ apiVersion: 'v1', kind: 'Pod', metadata: { name }, spec });
    };
    await lab.until('the default account', () => lab.find('ServiceAccount/default'));
    const names = Array.from({ length: bystanders }, (_, index) => `other-${index}`);
    await pMap(names, create, { concurrency: CONCURRENCY });
    await lab.create(secret('login'));
    await createFleet(lab, FLEET, {
      authentication: { passwordFromSecret: { name: 'login', key: 'password' } },
    });

    const running = lab.start(contender);
    await fleetWritten(lab, FLEET);
    await lab.quiet();
    return running.peakMiB;
  });
}

export default {
  summary: `peak memory for ${FLEET} resources with a Secret, alone and among SIZE unrelated pods and Secrets of 10 KB`,
  size: 3000,
  measure: async (contender, size) => ({
    'alone, MiB': await peakAmong(contender, 0),
    'among others, MiB': await peakAmong(contender, size),
  }),
} satisfies Case;
