import { expect, test } from 'vitest';
import { flagValue } from './flags.ts';
import { imageTag } from './image.ts';
import { mountAt } from './mounts.ts';

test.for([
  ['server', undefined],
  ['host:5000/server', undefined],
  ['server@sha256:ab', undefined],
  ['host:5000/server:1.2-slim', '1.2-slim'],
  ['server:1.2@sha256:ab', '1.2'],
])('the tag of %s is %s', ([image, tag]) => {
  expect(imageTag(image)).toBe(tag);
});

test('a flag has the last value given, in any spelling', () => {
  const args = ['-m', '1', '--on', '--http_port=2', '--empty=', '-dir', 'a=b'];
  const values = [['m'], ['m', 'http_port'], ['on'], ['empty'], ['dir'], ['a']].map((names) =>
    flagValue(args, ...names),
  );
  expect(values).toEqual(['1', '2', 'true', '', 'a=b', undefined]);
});

test.for([
  ['/data', 'claim', true],
  ['/data/..old', 'claim', true],
  ['/data/tmp/x', 'scratch', false],
  ['/logs/', 'template', true],
  ['/database', undefined, undefined],
  ['/data/../etc', undefined, undefined],
] as const)('%s is on volume %s', ([path, name, lasting]) => {
  const volumes = [
    { name: 'claim', persistentVolumeClaim: { claimName: 'c' } },
    { name: 'scratch', emptyDir: {} },
  ];
  const volumeMounts = [
    { name: 'claim', mountPath: '/data/' },
    { name: 'scratch', mountPath: '/data/tmp' },
    { name: 'template', mountPath: '/logs' },
  ];
  const found = mountAt({ volumes }, { volumeMounts }, path);
  expect([found?.mount.name, found?.lasting]).toEqual([name, lasting]);
});
