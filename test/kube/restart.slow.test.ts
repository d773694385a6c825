import { test } from 'vitest';
import { configMap } from '../sandbox/fixtures.ts';
import { ControlPlane, startTestbed } from '../support/index.ts';
import { cacheOf, clientOf } from './link.ts';

test('a cache outlives a restart of the API server, and misses nothing', async (context) => {
  const { expect, onTestFinished } = context;
  const plane = await ControlPlane.start();
  onTestFinished(() => plane.stop());
  const bed = await startTestbed(plane.access);
  onTestFinished(() => bed.close());
  await bed.apply([configMap('kept', { v: '1' }), configMap('deleted', { v: '1' })]);
  const { values, errors } = await cacheOf(clientOf(bed.connection, context), context);

  await plane.restartApiServer(() => bed.eventually(() => errors.length > 1));
  await bed.delete('ConfigMap/deleted');
  await bed.apply(configMap('new', { v: '2' }));
  await bed.eventually(() => expect(values()).toEqual({ kept: '1', new: '2' }));
});
