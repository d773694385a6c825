import { createHash } from 'node:crypto';
import { createReadStream, existsSync } from 'node:fs';
import { chmod, cp, mkdir, mkdtemp, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { sh } from './programs.ts';

/** A container image made of BusyBox and files from this machine. */
export interface Image {
  /** Each with its tag, which must not be `latest`: nothing can be pulled here. */
  names: string[];
  entrypoint: string[];
  cmd?: string[];
  env?: Record<string, string>;
  user?: string;
  /** Copied with the libraries that they load: to the same path, or from outside the system's folders to /usr. */
  programs?: string[];
  /** Files and folders to copy, by their path in the image. */
  copy?: Record<string, string>;
  /** Executable files to write, by their path in the image. */
  write?: Record<string, string>;
  /** Folders that any user may write to. */
  folders?: string[];
}

async function layOut(root: string, { programs = [], copy = {}, write = {}, folders = [] }: Image) {
  const listings = await Promise.all(programs.map((program) => sh('ldd', program).catch(() => '')));
  const libraries = listings.join('').match(/(?<=\s)\/\S+/g) ?? [];
  const place = (folder: string) => (path: string) => [
    /^\/(usr|bin|lib|lib64)\//.test(path) ? path : join(folder, basename(path)),
    path,
  ];
  const placed = [
    ...['/bin/busybox', ...programs].map(place('/usr/bin')),
    ...libraries.map(place('/usr/lib')),
  ];
  const files: Record<string, string> = { ...Object.fromEntries(placed), ...copy };
  for (const [path, source] of Object.entries(files)) {
    await cp(source, join(root, path), { recursive: true, dereference: true, filter: existsSync });
  }
  const texts = {
    '/etc/passwd': 'root:x:0:0::/:/bin/sh\n',
    '/etc/nsswitch.conf': 'hosts: files dns\n',
    ...write,
  };
  for (const [path, text] of Object.entries(texts)) {
    await mkdir(dirname(join(root, path)), { recursive: true });
    await writeFile(join(root, path), text, { mode: 0o755 });
  }
  for (const folder of ['/tmp', ...folders]) {
    await mkdir(join(root, folder), { recursive: true });
    await chmod(join(root, folder), 0o777);
  }
  for (const applet of (await sh('/bin/busybox', '--list')).trim().split('\n')) {
    if (!existsSync(join(root, 'bin', applet))) await symlink('busybox', join(root, 'bin', applet));
  }
}

async function build(image: Image): Promise<void> {
  const folder = await mkdtemp(join(tmpdir(), 'image-'));
  const at = (name: string) => join(folder, name);
  await layOut(at('root'), image);
  await sh('tar', '-C', at('root'), '--owner=0', '--group=0', '-cf', at('layer.tar'), '.');
  const hash = createHash('sha256');
  await pipeline(createReadStream(at('layer.tar')), hash);
  const env = { PATH: '/usr/local/bin:/usr/bin:/usr/sbin:/bin', ...image.env };
  const config = {
    architecture: process.arch === 'x64' ? 'amd64' : process.arch,
    os: 'linux',
    config: {
      Env: Object.entries(env).map((entry) => entry.join('=')),
      Entrypoint: image.entrypoint,
      Cmd: image.cmd,
      User: image.user,
    },
    rootfs: { type: 'layers', diff_ids: [`sha256:${hash.digest('hex')}`] },
  };
  const manifest = [{ Config: 'config.json', RepoTags: image.names, Layers: ['layer.tar'] }];
  await writeFile(at('config.json'), JSON.stringify(config));
  await writeFile(at('manifest.json'), JSON.stringify(manifest));
  await sh('tar', '-C', folder, '-cf', at('image.tar'), 'manifest.json', 'config.json', 'layer.tar');
  // Test files import images of one name, and the one that is replaced may be collected while it is unpacked.
  await sh(
    'flock',
    join(tmpdir(), 'import.lock'),
    'ctr',
    '-n',
    'k8s.io',
    'images',
    'import',
    at('image.tar'),
  );
  await rm(folder, { recursive: true });
}

const loaded = new Map<string, Promise<void>>();

/** Builds an image and gives it to the node, once for each test file. */
export function loadImage(image: Image): Promise<void> {
  const key = image.names.join();
  if (!loaded.has(key)) loaded.set(key, build(image));
  return loaded.get(key)!;
}
