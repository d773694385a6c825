import { element, type Inputs, messageOf, toXml } from '../../../index.ts';
import { controllerOf } from '../names.ts';
import type { Ports } from '../render/listeners.ts';
import type { Node } from '../render/node.ts';
import type { Cluster } from '../schema/cluster.ts';
import { bootstrapDefaults, nifiDefaults, zookeeperDefaults } from './defaults.ts';
import { SENSITIVE_KEY } from './flow-format.ts';
import { runTemplate } from './go-template.ts';
import { logback } from './logback.ts';
import { derivedProperties } from './nifi-properties.ts';
import { overridesOf, replacementOf } from './overrides.ts';
import { formatProperties, type Properties } from './properties.ts';
import { authorizers, type Founders, loginProviders, stateManagement } from './providers.ts';

export interface Configuration {
  /** The contents of conf/. */
  files: Record<string, string>;
  /** What the files are made from, less the first users, which only matter to a node that has none. */
  restartOn: Record<string, string>;
  properties: Properties;
}

export interface Surroundings {
  cluster: Cluster;
  inputs: Inputs;
  ports: Ports;
  founders: Founders;
  format: Properties;
  /** Of the key stores, under TLS. */
  password?: string;
}

/** The user's properties for one file: the node's over the cluster's. */
export function userProperties(
  inputs: Inputs,
  node: Node,
  file: 'nifiProperties' | 'bootstrapProperties' | 'zookeeperProperties',
): Properties {
  const merged = new Map(node.levels.toReversed().flatMap((level) => [...overridesOf(inputs, level[file])]));
  if (merged.get(SENSITIVE_KEY) === '') merged.delete(SENSITIVE_KEY);
  return merged;
}

function wholeFile(
  inputs: Inputs,
  node: Node,
  file: 'logbackConfig' | 'bootstrapNotificationServicesConfig',
): string | undefined {
  const levels = node.levels.map(({ [file]: { replaceSecretConfig, replaceConfigMap } }) => ({
    secret: replaceSecretConfig,
    configMap: replaceConfigMap,
  }));
  return replacementOf(inputs, levels)?.text;
}

function authorizersOf(
  node: Node,
  { cluster, inputs, founders }: Surroundings,
): [file: string, source: string] {
  const template = replacementOf(
    inputs,
    node.levels.map(({ authorizerConfig }) => ({
      secret: authorizerConfig.replaceTemplateSecretConfig,
      configMap: authorizerConfig.replaceTemplateConfigMap,
    })),
  );
  if (!template) return [authorizers(cluster, node.id in founders ? founders : undefined), ''];

  const { name, namespace } = cluster.metadata;
  const single = cluster.spec.singleUserConfiguration;
  const data = {
    Id: node.id,
    ClusterName: name,
    Namespace: namespace,
    NifiCluster: { Name: name, Namespace: namespace },
    NodeList: founders,
    ControllerUser: controllerOf(cluster).identity,
    SingleUserConfiguration: { Enabled: !!single.enabled, AuthorizerEnabled: single.authorizerEnabled },
  };
  try {
    return [runTemplate(template.text, data), template.text];
  } catch (error) {
    return inputs.reject([template.from], `the template cannot be used, since ${messageOf(error)}; mend it`);
  }
}

export function configurationOf(node: Node, surroundings: Surroundings): Configuration {
  const { cluster, inputs, ports, format, password } = surroundings;
  const properties = new Map([
    ...nifiDefaults,
    ...format,
    ...derivedProperties(cluster, node, ports, password),
    ...userProperties(inputs, node, 'nifiProperties'),
  ]);
  const heap = node.setting(({ bootstrapProperties }) => bootstrapProperties.nifiJvmMemory) ?? '512m';
  const overridden = (defaults: Properties, file: 'bootstrapProperties' | 'zookeeperProperties'): string =>
    formatProperties(new Map([...defaults, ...userProperties(inputs, node, file)]));
  const files = {
    'nifi.properties': formatProperties(properties),
    'bootstrap.conf': overridden(bootstrapDefaults(heap), 'bootstrapProperties'),
    'zookeeper.properties': overridden(zookeeperDefaults, 'zookeeperProperties'),
    'state-management.xml': stateManagement(cluster),
    'login-identity-providers.xml': loginProviders(cluster),
    'logback.xml': wholeFile(inputs, node, 'logbackConfig') ?? logback(),
    'bootstrap-notification-services.xml':
      wholeFile(inputs, node, 'bootstrapNotificationServicesConfig') ?? toXml(element('services')),
  };
  if (password === undefined) return { files, restartOn: files, properties };
  const [file, source] = authorizersOf(node, surroundings);
  return { files: { ...files, 'authorizers.xml': file }, restartOn: { ...files, source }, properties };
}
