import { element, type Json, type XmlElement } from '../../../index.ts';
import type { Host } from '../model/host.ts';
import type { Installation } from '../model/installation.ts';
import { PORTS } from '../model/ports.ts';
import { COMMON_FOLDER, expand, HOST_FOLDER } from '../model/scope.ts';
import type { SecretKey } from '../schema/values.ts';
import { digestIn } from '../settings.ts';
import { since, type Version } from '../version.ts';
import { adoptedFiles } from './adopted.ts';
import { commonDefaults } from './defaults.ts';
import {
  digestOf,
  elementsOf,
  envName,
  type Files,
  generatedFile,
  type Paths,
  pathsOf,
  REMOVED,
  readPaths,
  sealed,
} from './document.ts';
import { type Entry, entriesOf } from './entries.ts';
import { filesFor, type UserFiles } from './files.ts';
import { startupFiles, startupSettings } from './restart.ts';
import { zookeeperElements } from './zookeeper.ts';

/** config.d, which all hosts share, or the conf.d of one. */
export interface ServerFolder {
  files: Files;
  digest: string;
  mounted: UserFiles['mounted'];
  /** The variables that its settings refer to. */
  env: Map<string, SecretKey>;
  /** What a server reads only when it starts. */
  startup: { settings: Record<string, string>; files: Json };
}

const PORT_SETTINGS: string[] = PORTS.map(({ setting }) => setting);

function hostEntries(chi: Installation, host: Host): Map<string, Entry> {
  const maps = host.levels.map((level) => level.settings);
  return entriesOf(chi, 'settings', maps, host);
}

/**
 * The top-level settings that some host overrides. A server merges config.d after conf.d, so these have to
 * be written for each host, or the top level would win.
 */
export function contestedSettings(chi: Installation, hosts: Host[]): Map<string, Entry> {
  const overridden = new Set(hosts.flatMap((host) => [...hostEntries(chi, host).keys()]));
  const global = entriesOf(chi, 'settings', [chi.spec.configuration?.settings]);
  return new Map([...global].filter(([path]) => overridden.has(path)));
}

function folderOf(
  chi: Installation,
  name: string,
  entries: [string, Entry][],
  generated: Files,
  own: UserFiles,
  macro: string,
): ServerFolder {
  const { inputs } = chi;
  const env: ServerFolder['env'] = new Map();
  const fingerprints: Record<string, string> = {};
  const unported = new Map(entries.filter(([path]) => !PORT_SETTINGS.includes(path)));
  const settings = readPaths(inputs, unported, (secret, path, { field }) => {
    const fromEnv = envName('SETTINGS', path);
    env.set(fromEnv, secret);
    fingerprints[path] =
      inputs.secret({ ...secret, keys: [secret.key], field })?.fingerprint(secret.key) ?? '';
    return { fromEnv };
  });
  const files = {
    ...generated,
    ...adoptedFiles(chi, name, own.files),
    ...generatedFile('settings', elementsOf(settings)),
    ...own.files,
  };
  return {
    ...sealed(files, `macros/${macro}`),
    mounted: own.mounted,
    env,
    startup: { settings: { ...startupSettings(settings), ...fingerprints }, files: startupFiles(own.files) },
  };
}

export function commonFolderOf(
  chi: Installation,
  contested: Map<string, Entry>,
  remoteServers: XmlElement,
): ServerFolder {
  const { settings, files } = chi.spec.configuration ?? {};
  return folderOf(
    chi,
    expand(COMMON_FOLDER, chi),
    [...entriesOf(chi, 'settings', [settings])].filter(([path]) => !contested.has(path)),
    { ...commonDefaults, ...generatedFile('remote_servers', [remoteServers]) },
    filesFor(chi, 'config.d', { own: [files] }),
    digestIn.commonMacro,
  );
}

function portPaths({ ports, address }: Host): Paths {
  const numbers = PORTS.map(({ name, setting }) => [setting, ports.get(name) ?? REMOVED]);
  return pathsOf({ ...Object.fromEntries(numbers), interserver_http_host: address });
}

/** These end up in the tables' ZooKeeper paths, so their values must never change. */
function macros(chi: Installation, { shard, index, service }: Host): XmlElement {
  return element('macros', [
    element('installation', chi.name),
    element('all-sharded-shard', index.installation),
    element('cluster', shard.cluster.name),
    element('shard', shard.name),
    element('replica', service),
  ]);
}

export function hostFolderOf(
  chi: Installation,
  host: Host,
  contested: Map<string, Entry>,
  version: Version,
): ServerFolder {
  const zookeeper = zookeeperElements(chi, host.shard.cluster);
  const maps = { own: host.levels.map((level) => level.files), others: [chi.spec.configuration?.files] };
  const folder = folderOf(
    chi,
    expand(HOST_FOLDER, host),
    [...contested, ...hostEntries(chi, host)],
    {
      ...generatedFile('macros', [macros(chi, host)]),
      ...generatedFile('hostname-ports', elementsOf(portPaths(host))),
      ...generatedFile('zookeeper', zookeeper),
    },
    filesFor(chi, 'conf.d', maps, host),
    digestIn.hostMacro,
  );
  // Newer servers reload the ensemble, but begin to run ON CLUSTER queries only at the start.
  const fixed = version >= since.tunedProfile ? zookeeper.slice(1) : zookeeper;
  folder.startup.settings['/generated'] = digestOf([fixed, host.address]);
  return folder;
}
