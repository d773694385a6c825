import { posix } from 'node:path';
import { certManager, type KubeObject, type Labels, type Workload } from '../../../index.ts';
import { configurationOf, type Surroundings } from '../config/files.ts';
import { reloadsCertificate } from '../config/nifi-properties.ts';
import type { Properties } from '../config/properties.ts';
import { HOME, nodeCertificateName } from '../names.ts';
import type { NodeSettings } from '../settings.ts';
import type { Storage } from './claims.ts';
import type { Login } from './containers.ts';
import type { Node } from './node.ts';
import { podOf } from './pod.ts';
import { configSecretName } from './volumes.ts';

export interface RenderedNode {
  id: number;
  properties: Properties;
  secret: KubeObject;
  workload: Workload;
  settings: NodeSettings;
  /** Set while its certificate is not issued, so that it cannot start yet. */
  waitingFor?: string;
}

function queueFolders(properties: Properties): string[] {
  return [...properties]
    .filter(([key]) => /^nifi\.(flowfile|content)\.repository\.directory/.test(key))
    .map(([, folder]) => posix.resolve(HOME, folder));
}

export function renderNode(
  node: Node,
  surroundings: Surroundings & { labels: Labels; login: Login; storage: Storage[] },
): RenderedNode {
  const { cluster, inputs, labels, login, storage } = surroundings;
  const { id } = node;
  const secure = !!cluster.spec.listenersConfig.sslSecrets;
  const certificateName = nodeCertificateName(cluster, id);
  const certificate = secure ? inputs.secret({ name: certificateName, optional: true }) : undefined;
  const unissued = secure && !certificate?.keys.includes('keystore.jks');
  const offline = inputs.serves(certManager.Certificate) === undefined;
  if (unissued && offline)
    inputs.warn('The key stores’ password is blank until their certificates are issued');
  const password = secure ? (certificate?.text('password') ?? '') : undefined;
  const { files, restartOn, properties } = configurationOf(node, { ...surroundings, password });
  const findBy = { nodeId: String(id) };
  const served =
    secure && !reloadsCertificate(node) ? certificate?.fingerprint('tls.crt', 'ca.crt') : undefined;
  return {
    id,
    properties,
    waitingFor: unissued && !offline ? `the certificate in Secret/${certificateName}` : undefined,
    secret: {
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: configSecretName(cluster, id), labels: { ...labels, ...findBy } },
      stringData: files,
    },
    workload: {
      object: podOf(cluster, node, surroundings),
      claims: storage.map(({ claim }) => claim),
      findBy,
      restartOn: [restartOn, served ?? null, login.fingerprint ?? null],
    },
    settings: {
      clustered: properties.get('nifi.cluster.is.node') === 'true',
      queueFolders: queueFolders(properties),
      external: node.configs.flatMap((config) => config.externalVolumeConfigs.map(({ name }) => name)),
      claims: Object.fromEntries(storage.map(({ claim, mountPath }) => [claim.metadata.name, mountPath])),
    },
  };
}
