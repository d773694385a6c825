import { hash, randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { EnvHttpProxyAgent, fetch } from 'undici';
import { messageOf } from '../kube/errors.ts';

const RELEASE = 'https://github.com/mamba-org/micromamba-releases/releases/download/2.3.3-0';
const PLATFORMS: Record<string, string> = { 'linux-x64': 'linux-64', 'linux-arm64': 'linux-aarch64' };
const REMEDY = 'Install micromamba, mamba or conda, or set KUBEBUILDER_ASSETS to a folder with the programs.';

async function download(url: string): Promise<Buffer> {
  try {
    const response = await fetch(url, { dispatcher: new EnvHttpProxyAgent() });
    if (!response.ok) throw new Error(`the server answered ${response.status}`);
    return Buffer.from(await response.arrayBuffer());
  } catch (cause) {
    throw new Error(`Cannot download ${url}: ${messageOf(cause)}. ${REMEDY}`, { cause });
  }
}

/** Puts micromamba in `folder`, checked against the checksum published with it, and returns its path. */
export async function fetchMicromamba(folder: string, release: string = RELEASE): Promise<string> {
  const path = join(folder, 'micromamba');
  if (existsSync(path)) return path;
  const platform = PLATFORMS[`${process.platform}-${process.arch}`];
  if (!platform) throw new Error(`The sandbox runs on Linux, not on ${process.platform}-${process.arch}.`);

  const url = `${release}/micromamba-${platform}`;
  const [program, published] = await Promise.all([download(url), download(`${url}.sha256`)]);
  if (!published.toString().startsWith(hash('sha256', program))) {
    throw new Error(`${url} does not match its checksum, so it was discarded. ${REMEDY}`);
  }
  const partial = `${path}.${randomUUID()}`;
  await writeFile(partial, program, { mode: 0o755 });
  await rename(partial, path);
  return path;
}
