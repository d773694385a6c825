import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { readText } from './manifest.ts';
import { isRecord } from './object.ts';
import { parseYaml } from './yaml.ts';

export interface Cluster {
  server?: string;
  'certificate-authority'?: string;
  'certificate-authority-data'?: string;
  'insecure-skip-tls-verify'?: boolean;
  'tls-server-name'?: string;
  'proxy-url'?: string;
  extensions?: { name: string; extension: unknown }[];
}

export interface ExecPlugin {
  apiVersion: string;
  command: string;
  args?: string[] | null;
  env?: { name: string; value: string }[] | null;
  installHint?: string;
  interactiveMode?: 'Never' | 'IfAvailable' | 'Always';
  provideClusterInfo?: boolean;
}

export interface User {
  token?: string;
  tokenFile?: string;
  username?: string;
  password?: string;
  'client-certificate'?: string;
  'client-certificate-data'?: string;
  'client-key'?: string;
  'client-key-data'?: string;
  exec?: ExecPlugin;
  'auth-provider'?: { name: string; config?: Record<string, string> };
  as?: string;
  'as-uid'?: string;
  'as-groups'?: string[];
  'as-user-extra'?: Record<string, string[]>;
}

export interface Context {
  cluster?: string;
  user?: string;
  namespace?: string;
}

/** Kubeconfig files merged into one, with every path absolute. */
export interface Kubeconfig {
  files: string[];
  current?: string;
  clusters: Map<string, Cluster>;
  users: Map<string, User>;
  contexts: Map<string, Context>;
}

const PATHS = ['certificate-authority', 'client-certificate', 'client-key', 'tokenFile'];

function withAbsolutePaths(entry: Record<string, unknown>, folder: string): object {
  for (const key of PATHS) if (entry[key]) entry[key] = resolve(folder, String(entry[key]));
  const exec = entry.exec as ExecPlugin | undefined;
  // A bare command is looked up in PATH.
  if (/[/\\]/.test(exec?.command ?? '') && exec) exec.command = resolve(folder, exec.command);
  return entry;
}

function mergeInto(config: Kubeconfig, content: unknown, file: string): void {
  if (!isRecord(content)) throw new Error(`${file} is not a kubeconfig: expected a map`);
  config.current ||= content['current-context'] as string | undefined;
  for (const noun of ['cluster', 'user', 'context'] as const) {
    const entries = content[`${noun}s`] ?? [];
    if (!Array.isArray(entries) || !entries.every(isRecord)) {
      throw new Error(`${file}: ${noun}s must be a list of maps, each with a name and a ${noun}`);
    }
    const known: Map<string, object> = config[`${noun}s`];
    for (const { name, [noun]: entry } of entries) {
      if (known.has(String(name))) continue;
      known.set(String(name), withAbsolutePaths(isRecord(entry) ? entry : {}, dirname(file)));
    }
  }
}

/** Reads `explicit`, or else the files in KUBECONFIG or ~/.kube/config. The first to define a name wins. */
export async function readKubeconfig(
  explicit: string | undefined,
  env: NodeJS.ProcessEnv,
): Promise<Kubeconfig> {
  const usual = env.KUBECONFIG ? env.KUBECONFIG.split(delimiter) : [join(homedir(), '.kube', 'config')];
  const files = explicit ? [explicit] : usual.filter((file) => existsSync(file));
  const config: Kubeconfig = { files, clusters: new Map(), users: new Map(), contexts: new Map() };
  for (const file of files) mergeInto(config, parseYaml(await readText(file), file)[0]?.value ?? {}, file);
  return config;
}
