import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, posix } from 'node:path';
import type { Container } from '../../../src/sandbox/program.ts';
import { readKeyStore } from './key-store.ts';

const HOME = '/opt/nifi/nifi-current';
const ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t', f: '\f' };

export function loadProperties(text: string) {
  const plain = (raw: string) =>
    raw.replace(/\\u([0-9a-f]{4})|\\(.)/gi, (_, hex, other) =>
      hex ? String.fromCharCode(Number.parseInt(hex, 16)) : (ESCAPES[other] ?? other),
    );
  const entries = [
    ...text.matchAll(/^[ \t]*((?:\\.|[^\s#!=:\\])(?:\\.|[^\s=:\\])*)[ \t]*[=:]?[ \t]*(.*)$/gm),
  ];
  return new Map(entries.map(([, key, value]) => [plain(key!), plain(value!)]));
}

export type Config = ReturnType<typeof readConfig>;

/** Reads conf/ as NiFi does, and throws wherever NiFi would refuse to start. */
export function readConfig(container: Container) {
  const path = (file: string) => container.hostPath(posix.resolve(HOME, file));
  const read = (file: string) => (existsSync(path(file)) ? readFileSync(path(file), 'latin1') : undefined);
  const write = (file: string, text: string) => {
    mkdirSync(dirname(path(file)), { recursive: true });
    writeFileSync(path(file), text);
  };
  const refuse = (message: string): never => {
    throw new Error(message);
  };
  const properties = loadProperties(read('tmp/nifi.properties') ?? refuse('nifi.properties not found'));
  const get = (key: string) => properties.get(`nifi.${key}`)?.trim() || undefined;
  const need = (key: string) => get(key) ?? refuse(`nifi.${key} is required`);
  const [major = 2, minor = 0] = /:(\d+)\.(\d+)/.exec(container.spec.image!)?.slice(1).map(Number) ?? [];
  const before14 = major === 1 && minor < 14;

  if (get('web.http.port') && get('web.https.port')) refuse('Remove one of the HTTP and HTTPS configuration');
  const scheme = get('web.https.port') ? 'https' : 'http';
  const clustered = get('cluster.is.node') === 'true';
  const key = before14 ? get('sensitive.props.key') : need('sensitive.props.key');
  const algorithm = need('sensitive.props.algorithm');
  if (algorithm.startsWith('PBE') ? major > 1 : before14) refuse(`Algorithm ${algorithm} is not supported`);
  if (algorithm.startsWith('NIFI') && key!.length < 12)
    refuse('Key provided is less than minimum length [12]');
  const cipher = JSON.stringify([key, algorithm]);
  const flowFile = need('flow.configuration.file');
  if ((read(flowFile) ?? cipher) !== cipher)
    refuse('Decryption failed: the flow has another key or algorithm');
  write(flowFile, cipher);

  const onKubernetes = get('cluster.leader.election.implementation') === 'KubernetesLeaderElectionManager';
  if (clustered) need('cluster.node.protocol.port');
  if (!read('tmp/state-management.xml')?.includes(`<id>${need('state.management.provider.cluster')}</id>`)) {
    refuse('The cluster state provider is not in state-management.xml');
  }
  const election = () =>
    onKubernetes && major > 1
      ? need('cluster.leader.election.kubernetes.lease.prefix')
      : need('zookeeper.connect.string') + need('zookeeper.root.node');
  const store = (name: string) =>
    readKeyStore(readFileSync(path(need(`security.${name}`))), need(`security.${name}Passwd`));
  const loadTls = () => {
    const { key, certificates } = store('keystore');
    return { key, cert: certificates, ca: store('truststore').certificates };
  };

  return {
    get,
    read,
    write,
    major,
    cipher,
    /** Nodes of NiFi 1 join only their own version. */
    line: major === 1 ? `1.${minor}` : '2',
    election: clustered ? election() : undefined,
    host: get(`web.${scheme}.host`) ?? 'localhost',
    port: Number(need(`web.${scheme}.port`)),
    loadTls: scheme === 'https' ? loadTls : undefined,
    repositories: [need('flowfile.repository.directory'), need('content.repository.directory.default')],
    identityOf(subject: string) {
      const prefix = 'nifi.security.identity.mapping.pattern.';
      for (const name of [...properties.keys()].filter((each) => each.startsWith(prefix)).sort()) {
        const pattern = new RegExp(`^(?:${properties.get(name)})$`);
        if (pattern.test(subject))
          return subject.replace(pattern, need(name.slice(5).replace('pattern', 'value')));
      }
      return subject;
    },
  };
}
