import { core, z } from '../../../index.ts';
import { fileReference, flag, list, reference, section, text } from './fields.ts';

const overrides = {
  overrideSecretConfig: fileReference.optional().describe('Properties in a Secret. They win over the rest.'),
  overrideConfigs: text('Properties, one `key=value` a line. They win over the ConfigMap’s.'),
  overrideConfigMap: fileReference.optional().describe('Properties in a ConfigMap.'),
};

const replacement = {
  replaceSecretConfig: fileReference.optional().describe('The whole file, in a Secret. It wins.'),
  replaceConfigMap: fileReference.optional().describe('The whole file, in a ConfigMap.'),
};

const threads = z.int().min(1).optional();

export const readOnlyConfig = section('NiFi’s configuration. A node’s own settings win over the cluster’s.', {
  maximumTimerDrivenThreadCount: threads.describe('Threads for processors. Set with no restart.'),
  maximumEventDrivenThreadCount: threads.describe('Threads for event-driven processors, in NiFi 1.x.'),
  additionalSharedEnvs: list('Variables for every container.', core('EnvVar')),
  additionalNifiEnvs: list('Variables for the NiFi container.', core('EnvVar')),
  nifiProperties: section('nifi.properties.', {
    ...overrides,
    webProxyHosts: list('Further values of the Host header to accept, such as an Ingress’s.', z.string()),
    needClientAuth: flag('Sets nifi.security.needClientAuth.'),
    authorizer: text('The authorizer’s identifier; managed-authorizer by default.'),
    tlsAutoReload: section('Has NiFi load a renewed certificate itself, in place of a restart.', {
      enabled: flag('Turns it on.'),
      interval: text('How often NiFi looks; 10 secs by default.'),
    }),
  }),
  zookeeperProperties: section('zookeeper.properties, for an embedded ZooKeeper.', overrides),
  bootstrapProperties: section('bootstrap.conf.', {
    ...overrides,
    nifiJvmMemory: z
      .string()
      .regex(/^(\d+[kmgt]?)?$/i, 'must be a Java heap size, such as 512m or 2g')
      .optional()
      .describe('The size of the heap; 512m by default.'),
  }),
  logbackConfig: section('logback.xml.', replacement),
  bootstrapNotificationServicesConfig: section('bootstrap-notification-services.xml.', replacement),
  authorizerConfig: section('authorizers.xml, as a Go template.', {
    replaceTemplateSecretConfig: fileReference.optional().describe('The template, in a Secret. It wins.'),
    replaceTemplateConfigMap: fileReference.optional().describe('The template, in a ConfigMap.'),
  }),
});

export const ldapConfiguration = section('Lets people log in through LDAP. Needs TLS.', {
  enabled: flag('Turns it on.'),
  url: text('The servers’ URLs, separated by spaces.'),
  searchBase: text('The DN under which to look for users.'),
  searchFilter: text('The filter that finds a user, with {0} for the name.'),
  authenticationStrategy: text('ANONYMOUS, SIMPLE, LDAPS or START_TLS, the default.'),
  managerDn: text('The DN to bind as.'),
  managerPassword: text('Its password.'),
  tlsKeystore: text('The path of the key store for LDAPS or START_TLS.'),
  tlsKeystorePassword: text('The key store’s password.'),
  tlsKeystoreType: text('JKS or PKCS12.'),
  tlsTruststore: text('The path of the trust store for LDAPS or START_TLS.'),
  tlsTruststorePassword: text('The trust store’s password.'),
  tlsTruststoreType: text('JKS or PKCS12.'),
  clientAuth: text('REQUIRED, WANT or NONE.'),
  protocol: text('The TLS protocol, such as TLSv1.2.'),
  shutdownGracefully: text('Whether to end TLS before closing a connection: "true" or "false".'),
  referralStrategy: text('IGNORE, THROW or FOLLOW, the default.'),
  identityStrategy: text('USE_USERNAME or USE_DN, the default.'),
});

export const singleUserConfiguration = section('Lets one user log in with a password. Needs TLS.', {
  enabled: flag('Turns it on.'),
  authorizerEnabled: z.boolean().default(true).describe('Allows everything to whoever is logged in.'),
  secretRef: reference.optional().describe('The Secret with the name and the password.'),
  secretKeys: section('The keys in that Secret.', {
    username: z.string().default('username').describe('The key of the name.'),
    password: z.string().default('password').describe('The key of the password.'),
  }),
});

export type ReadOnlyConfig = z.infer<typeof readOnlyConfig>;
