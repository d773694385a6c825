import { hash, randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, rm, symlink } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, delimiter, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { messageOf } from '../kube/errors.ts';
import { fetchMicromamba } from './micromamba.ts';
import { ifOrphaned, spawnOwned } from './process.ts';

export type ProgramName = 'etcd' | 'kube-apiserver' | 'kube-controller-manager' | 'kubectl' | 'valkey-server';

export interface AssetOptions {
  env?: NodeJS.ProcessEnv;
  /** Called before a download. */
  onFetch?(packages: string[]): void;
}

const VERSIONS = ['1.29', '1.30', '1.31', '1.32', '1.33', '1.34'];
const installs = new Map<string, Promise<void>>();

export function kubernetesVersion(env: NodeJS.ProcessEnv = process.env): string {
  const version = env.KEELSON_KUBERNETES_VERSION || '1.34';
  if (VERSIONS.includes(version)) return version;
  throw new Error(`KEELSON_KUBERNETES_VERSION is "${version}". Set it to one of ${VERSIONS.join(', ')}.`);
}

export function cacheFolder(env: NodeJS.ProcessEnv = process.env): string {
  return join(env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'keelson');
}

function lookUp(names: string[], ...searchPaths: (string | undefined)[]): string | undefined {
  const folders = searchPaths.flatMap((path) => path?.split(delimiter) ?? []).filter(Boolean);
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
}

/** The path of a program: from `KUBEBUILDER_ASSETS` or `PATH`, unless a version is asked for, else fetched. */
export async function findProgram(name: ProgramName, options: AssetOptions = {}): Promise<string> {
  const { env = process.env } = options;
  const version = kubernetesVersion(env);
  const found = !env.KEELSON_KUBERNETES_VERSION && lookUp([name], env.KUBEBUILDER_ASSETS, env.PATH);
  if (found) return found;
  const packages = [`kubernetes-server=${version}`, `kubernetes-client=${version}`, 'etcd', 'valkey-server'];
  return join(await condaPrefix(packages, options), 'bin', name);
}

/** A folder in the user's cache with these conda-forge packages in it. */
export async function condaPrefix(packages: string[], options: AssetOptions = {}): Promise<string> {
  const digest = hash('sha256', packages.join(' ')).slice(0, 12);
  const prefix = join(cacheFolder(options.env), `programs-${digest}`);
  if (!existsSync(prefix) && !installs.has(prefix)) {
    installs.set(
      prefix,
      install(prefix, packages, options).finally(() => installs.delete(prefix)),
    );
  }
  await installs.get(prefix);
  return prefix;
}

/**
 * Installs under a name of its own and then links `prefix` to it, so that other processes see all or nothing,
 * and the first of several to finish wins. A conda prefix cannot be renamed.
 */
async function install(prefix: string, packages: string[], options: AssetOptions): Promise<void> {
  const { env = process.env } = options;
  options.onFetch?.(packages);
  await mkdir(cacheFolder(env), { recursive: true });
  const client =
    lookUp(['micromamba', 'mamba', 'conda'], env.PATH) ??
    (await fetchMicromamba(cacheFolder(env), env.KEELSON_MICROMAMBA_URL));
  const own = `${prefix}.${randomUUID().slice(0, 8)}`;
  const downloads = `${own}.downloads`;
  const release = ifOrphaned(['sh', '-c', 'sleep 1; rm -rf "$@"', 'sh', own, downloads]);
  try {
    const args = ['create', '--yes', '--quiet', '--prefix', own, '--override-channels', '-c', 'conda-forge'];
    const { child, exited } = spawnOwned(client, [...args, ...packages], {
      env: { ...env, MAMBA_ROOT_PREFIX: downloads, CONDA_PKGS_DIRS: downloads },
      stdio: ['ignore', 'ignore', 'pipe'],
    });
    const [code, said] = await Promise.all([exited, child.stderr && text(child.stderr)]);
    release();
    if (code !== 0) throw new Error(`${client} exited with status ${code}: ${said}`);
    await symlink(basename(own), prefix);
  } catch (cause) {
    await rm(own, { recursive: true, force: true });
    if (existsSync(prefix)) return;
    throw new Error(
      `Cannot fetch ${packages.join(', ')} from conda-forge. Check the network, or set KUBEBUILDER_ASSETS ` +
        `to a folder with the programs.\n${messageOf(cause)}`,
      { cause },
    );
  } finally {
    await rm(downloads, { recursive: true, force: true });
  }
}
