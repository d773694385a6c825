import { randomBytes } from 'node:crypto';
import { type Inputs, kinds } from '../../../index.ts';
import { isOrange } from '../names.ts';
import type { Cluster } from '../schema/cluster.ts';
import type { Version } from '../version.ts';
import type { Properties } from './properties.ts';
import { storedProperties } from './stored.ts';

export const SENSITIVE_KEY = 'nifi.sensitive.props.key';
const ALGORITHM = 'nifi.sensitive.props.algorithm';
const FLOW_FILE = 'nifi.flow.configuration.file';
const JSON_FLOW_FILE = 'nifi.flow.configuration.json.file';

/** NiFi 1.16 and later 1.x write the flow twice. This is where they put the JSON, which NiFi 2 reads. */
function jsonBeside(file: string): string {
  return file.includes('.xml') ? file.replace('.xml', '.json') : file.replace(/(\.gz)?$/, '.json.gz');
}

function firstFormat(
  cluster: Cluster,
  inputs: Inputs,
  version: Version | undefined,
  overrides: Properties,
): Record<string, string> {
  const running = [...storedProperties(inputs).values()][0];
  const given = running ?? overrides;
  const isOld = version?.major === 1 && version.minor < 14;
  const keptByOrange = isOrange(cluster) && version?.major !== 2 && inputs.live(kinds.Claim).length > 0;
  const file = given.get(FLOW_FILE) || `../data/flow.${isOrange(cluster) ? 'xml' : 'json'}.gz`;
  const holdsXml = version?.major === 1 || file.includes('.xml');
  return {
    // Before 1.14, NiFi took a blank key to mean a built-in one, so a running cluster's stays blank.
    key: given.get(SENSITIVE_KEY) || (running ? '' : randomBytes(24).toString('base64url')),
    algorithm:
      given.get(ALGORITHM) ||
      (isOld || keptByOrange ? 'PBEWITHMD5AND256BITAES-CBC-OPENSSL' : 'NIFI_PBKDF2_AES_GCM_256'),
    flowFile: file,
    flowFileInNifi2: holdsXml ? given.get(JSON_FLOW_FILE) || jsonBeside(file) : file,
  };
}

/**
 * The properties without which a stored flow cannot be found or decrypted. The first node to be rendered
 * decides them for all, and they are kept for as long as the claims are.
 */
export function flowFormat(
  cluster: Cluster,
  inputs: Inputs,
  version: Version | undefined,
  overrides: Properties,
): Properties {
  const kept = inputs.generated(
    { name: `${cluster.metadata.name}-sensitive-properties`, outlivesResource: true },
    { make: () => firstFormat(cluster, inputs, version, overrides) },
  );
  return new Map([
    [SENSITIVE_KEY, kept.text('key') ?? ''],
    [ALGORITHM, kept.text('algorithm') ?? ''],
    [FLOW_FILE, kept.text(version?.major === 2 ? 'flowFileInNifi2' : 'flowFile') ?? ''],
  ]);
}
