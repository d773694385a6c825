import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { getSystemErrorMap } from 'node:util';
import { isRecord, type KubeObject } from './object.ts';
import { parseYaml } from './yaml.ts';

export { toYaml } from './yaml.ts';

export interface Manifest {
  object: KubeObject;
  /** `file:line`, for messages. */
  source: string;
}

const MAX_FILE_BYTES = 16 * 2 ** 20;
const STDIN = 'standard input';

function objectsIn(value: unknown, source: string): Manifest[] {
  if (!isRecord(value)) {
    throw new Error(`${source}: not a Kubernetes object; expected a map with apiVersion, kind and metadata`);
  }
  const { apiVersion, kind, metadata, items } = value;
  if (typeof kind === 'string' && kind.endsWith('List') && (Array.isArray(items) || items === null)) {
    const implied = kind === 'List' ? {} : { apiVersion, kind: kind.slice(0, -'List'.length) };
    return (items ?? []).flatMap((item, index) =>
      objectsIn(isRecord(item) ? { ...implied, ...item } : item, `${source} (item ${index + 1})`),
    );
  }
  const { name, namespace } = isRecord(metadata) ? metadata : ({} as Record<string, unknown>);
  const required = { apiVersion, kind, 'metadata.name': name, 'metadata.namespace': namespace || 'default' };
  for (const [field, found] of Object.entries(required)) {
    if (found == null || found === '') throw new Error(`${source}: ${field} is not set`);
    if (typeof found !== 'string') throw new Error(`${source}: ${field} must be a string; put it in quotes`);
  }
  return [{ object: value as KubeObject, source }];
}

/** The objects in a YAML or JSON text, with each `List` replaced by its items. */
export function parseManifests(text: string, file: string): Manifest[] {
  return parseYaml(text, file).flatMap(({ value, line }) => objectsIn(value, `${file}:${line}`));
}

function unreadable(file: string, error: NodeJS.ErrnoException): Error {
  const cause =
    error.code === 'ERR_ENCODING_INVALID_ENCODED_DATA'
      ? 'it is not UTF-8 text; save it as UTF-8'
      : (getSystemErrorMap().get(error.errno ?? 0)?.[1] ?? error.message);
  return new Error(`cannot read ${file}: ${cause}`, { cause: error });
}

/** The text of a file, or of standard input for `-`. */
export async function readText(path: string): Promise<string> {
  try {
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of path === '-' ? process.stdin : createReadStream(path)) {
      size += chunk.length;
      if (size > MAX_FILE_BYTES) throw new Error('it is larger than 16 MiB; split it');
      chunks.push(chunk);
    }
    return new TextDecoder('utf-8', { fatal: true }).decode(Buffer.concat(chunks));
  } catch (error) {
    throw unreadable(path === '-' ? STDIN : path, error as Error);
  }
}

async function filesIn(path: string, recursive: boolean): Promise<string[]> {
  if (/^https?:\/\//.test(path)) throw new Error(`cannot read ${path}: download it and pass the file`);
  const isFolder = path !== '-' && (await stat(path).catch(() => undefined))?.isDirectory();
  if (!isFolder) return [path];
  const names = (await readdir(path, { recursive })).filter((name) => /\.(?:json|ya?ml)$/.test(name));
  if (names.length === 0) throw new Error(`${path} holds no .yaml, .yml or .json file`);
  return names.sort().map((name) => join(path, name));
}

/** Reads the arguments of `-f`: files, folders, and `-` for standard input. */
export async function readManifests(
  paths: readonly string[],
  { recursive = false }: { recursive?: boolean } = {},
): Promise<Manifest[]> {
  const found: Manifest[][] = [];
  for (const path of paths) {
    for (const file of await filesIn(path, recursive)) {
      found.push(parseManifests(await readText(file), file === '-' ? STDIN : file));
    }
  }
  return found.flat();
}
