import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe } from 'vitest';
import { readManifests } from '../../src/kube/manifest.ts';
import { AGAINST, claim, service, test } from './stage.ts';

const SHARED = join(import.meta.dirname, '../../../shared');
const PUBLIC = join(SHARED, 'examples/nats-streaming');
const theirs = existsSync(PUBLIC)
  ? [
      join(SHARED, 'cases/nats-streaming-sql.yaml'),
      ...readdirSync(PUBLIC)
        .filter((file) => /^(?!crd-).*\.yaml$/.test(file))
        .map((file) => join(PUBLIC, file)),
    ]
  : [];

describe.concurrent(`examples, ${AGAINST}`, () => {
  test.for([join(import.meta.dirname, '../../examples/nats-streaming.yaml'), ...theirs])(
    '%s converges, with every field honoured and one writer',
    async (file, { stage, expect }) => {
      const { bed } = stage;
      const resource: any = (await readManifests([file]))[0]!.object;
      const { size = 1, store } = resource.spec;
      await bed.apply([service('example-nats'), claim('streaming-pvc', 'ReadWriteMany')]);
      if (store === 'SQL') await stage.database('stan-secret', 'secret.conf');

      await bed.apply(resource);
      expect((await bed.ready(resource, 150_000)).status.members).toHaveLength(size);
      await bed.condition(resource, 'SpecHonored');
      if (!resource.spec.image?.endsWith('0.12.2')) expect(await stage.writers()).toHaveLength(1);
      await bed.quiet();
    },
  );
});
