import { expect, test } from 'vitest';
import { canRoll, versionOf } from './version.ts';

test.each([
  ['apache/nifi:1.13.2', '1.13.2'],
  ['registry.example:5000/nifi:2.0.0-M4', '2.0.0'],
  ['nifi:1.28.1-ours@sha256:12', '1.28.1'],
  ['nifi@sha256:12', undefined],
  ['ours/nifi:1.0.7', undefined],
  ['nifi:latest', undefined],
])('%s is NiFi %s', (image, version) => {
  expect(versionOf(image)?.text).toBe(version);
});

test.each([
  ['1.27.0', '1.28.1', false],
  ['1.28.1', '2.0.0', false],
  ['2.0.0', '1.28.1', false],
  ['1.28.1', '1.28.1-ours', true],
  ['2.4.0', '2.5.0', true],
])('from %s to %s rolls: %s', (from, to, rolls) => {
  expect(canRoll(versionOf(`nifi:${from}`), versionOf(`nifi:${to}`))).toBe(rolls);
});
