import { cpSync, existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { V1Container, V1Volume, V1VolumeProjection } from '@kubernetes/client-node';
import { expand } from './environment.ts';
import type { Sources, Values } from './sources.ts';

function projectionsOf({ configMap, secret, downwardAPI, projected }: V1Volume): V1VolumeProjection[] {
  if (secret) return [{ secret: { ...secret, name: secret.secretName } }];
  if (configMap || downwardAPI) return [{ configMap, downwardAPI }];
  return projected?.sources ?? [];
}

async function filesOf(volume: V1Volume, sources: Sources): Promise<Values> {
  const files: Values = new Map();
  for (const { configMap, secret, downwardAPI } of projectionsOf(volume)) {
    for (const { path, fieldRef } of downwardAPI?.items ?? []) {
      if (fieldRef) files.set(path, Buffer.from(sources.field(fieldRef.fieldPath)));
    }
    const source = secret ?? configMap;
    if (!source) continue;
    const keys = source.items?.map(({ key }) => key);
    const values = await sources.read(secret ? 'Secret' : 'ConfigMap', source, keys);
    for (const { key, path } of source.items ?? [...values.keys()].map((key) => ({ key, path: key }))) {
      const value = values.get(key);
      if (value) files.set(path, value);
    }
  }
  return files;
}

/** The volumes of one pod. Nothing is written to disk until a program mounts them. */
export class Volumes {
  readonly #volumes: V1Volume[];
  readonly #folder: string;
  readonly #sources: Sources;
  readonly #claimPath: (name: string) => string;
  readonly #files = new Map<string, Values>();
  /** The folders of mounted volumes, by name. */
  readonly #mounted = new Map<string, string>();

  constructor(volumes: V1Volume[], folder: string, sources: Sources, claimPath: (name: string) => string) {
    // Simulated pods get no credentials for the API.
    this.#volumes = volumes.filter(({ name }) => !name.startsWith('kube-api-access-'));
    this.#folder = folder;
    this.#sources = sources;
    this.#claimPath = claimPath;
  }

  uses(objectName: string): boolean {
    return this.#volumes
      .flatMap(projectionsOf)
      .some(({ configMap, secret }) => (secret ?? configMap)?.name === objectName);
  }

  /** Reads what the volumes hold, and tells whether it changed. Throws while a source is missing. */
  async load(): Promise<boolean> {
    const loaded = await Promise.all(
      this.#volumes.map(async (volume) => [volume.name, await filesOf(volume, this.#sources)] as const),
    );
    const changed = loaded.filter(([name, files]) => !isDeepStrictEqual(files, this.#files.get(name)));
    for (const [name, files] of changed) {
      const before = this.#files.get(name);
      this.#files.set(name, files);
      this.#write(name, before);
    }
    return changed.length > 0;
  }

  /** Lays out a container's files, with `root` for what is in no volume, and maps its paths to the host's. */
  mount(container: V1Container, env: Record<string, string>, root: string): (path: string) => string {
    const mounts = [{ at: '/', host: root }];
    mkdirSync(root, { recursive: true });
    for (const { name, mountPath, subPath, subPathExpr } of container.volumeMounts ?? []) {
      const volume = this.#volumes.find((candidate) => candidate.name === name);
      if (!volume) continue;
      const part = subPath ?? expand(subPathExpr ?? '', env);
      const at = posix.resolve('/', mountPath);
      const host = join(this.#folderOf(volume), part);
      if (!existsSync(host)) mkdirSync(host, { recursive: true });
      // As on a real node, a part of a ConfigMap or Secret is never refreshed.
      const copy = part && projectionsOf(volume).length > 0 && join(root, at);
      if (copy) cpSync(host, copy, { recursive: true });
      mounts.push({ at, host: copy || host });
    }
    mounts.sort((a, b) => b.at.length - a.at.length);
    return (path) => {
      const absolute = posix.resolve(container.workingDir ?? '/', path);
      const mount = mounts.find(({ at }) => absolute === at || absolute.startsWith(`${at}/`));
      return mount ? join(mount.host, absolute.slice(mount.at.length)) : join(root, absolute);
    };
  }

  #folderOf({ name, persistentVolumeClaim }: V1Volume): string {
    if (persistentVolumeClaim) return this.#claimPath(persistentVolumeClaim.claimName);
    const folder = join(this.#folder, name);
    if (!this.#mounted.has(name)) {
      this.#mounted.set(name, folder);
      this.#write(name);
    }
    return folder;
  }

  #write(name: string, before?: Values): void {
    const folder = this.#mounted.get(name);
    const files = this.#files.get(name);
    if (!folder || !files) return;
    for (const [path, content] of files) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(`${folder}.next`, content);
      renameSync(`${folder}.next`, join(folder, path));
    }
    for (const path of before?.keys() ?? [])
      if (!files.has(path)) rmSync(join(folder, path), { force: true });
  }
}
