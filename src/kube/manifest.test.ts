import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folderOf } from '../../test/cli/scratch.ts';
import { parseManifests, readManifests } from './manifest.ts';

const secret = (name: string) => `apiVersion: v1\nkind: Secret\nmetadata: {name: ${name}}\n`;

test('reads the manifests of a folder in order, and of its subfolders only when asked', async () => {
  const files = {
    'b.yml': secret('b'),
    'a.yaml': `\ufeff${secret('a')}`,
    'c/d.yaml': secret('d'),
    'e.md': '[',
  };
  const folder = folderOf(files);
  const names = async (recursive: boolean) =>
    (await readManifests([folder], { recursive })).map(({ object }) => object.metadata.name);
  expect(await names(false)).toEqual(['a', 'b']);
  expect(await names(true)).toEqual(['a', 'b', 'd']);
});

test('a list stands for its items', () => {
  const text = `${secret('a')}---\n{apiVersion: v1, kind: PodList, items: [{metadata: {name: b}}]}`;
  expect(parseManifests(text, 'f')).toMatchObject([
    { source: 'f:1', object: { kind: 'Secret' } },
    { source: 'f:5 (item 1)', object: { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'b' } } },
  ]);
});

test.each([
  ['just text', 'f:1: not a Kubernetes object'],
  [`${secret('a')}---\nkind: Pod`, 'f:5: apiVersion is not set'],
  ['{apiVersion: v1, kind: Pod}', 'f:1: metadata.name is not set'],
  [secret('no'), 'f:1: metadata.name must be a string; put it in quotes'],
])('says what is wrong with %j', (text, message) => {
  expect(() => parseManifests(text, 'f')).toThrow(message);
});

test('says why a file cannot be read', async () => {
  const folder = folderOf({ wide: Buffer.from('\ufeffa', 'utf16le'), huge: Buffer.alloc(2 ** 24 + 1) });
  await expect(readManifests([join(folder, 'wide')])).rejects.toThrow('save it as UTF-8');
  await expect(readManifests([join(folder, 'huge')])).rejects.toThrow('larger than 16 MiB');
  await expect(readManifests([join(folder, 'gone')])).rejects.toThrow('gone: no such file or directory');
  await expect(readManifests([folder])).rejects.toThrow('holds no .yaml, .yml or .json file');
});
