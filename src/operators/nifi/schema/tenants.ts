import { z } from '../../../index.ts';
import { flag, list, reference, text } from './fields.ts';

const accessPolicy = z.object({
  type: z.enum(['global', 'component']).describe('Whether it is about all of NiFi or one component.'),
  action: z.enum(['read', 'write']).describe('What it allows.'),
  resource: z
    .string()
    .regex(/^\/([a-z-]+(\/[a-z-]+)*)?$/, 'must be one of NiFi’s resources, such as /flow or /data')
    .describe('Such as /flow, or for a component / or /data.'),
  componentType: z
    .string()
    .regex(/^[a-z-]*$/, 'must be a type such as process-groups')
    .optional()
    .describe('For a component: its type, such as process-groups.'),
  componentId: z
    .string()
    .regex(/^[\w-]*$/, 'must be the id of a component')
    .optional()
    .describe('For a component: its id. A process group without one is the root.'),
});

const tenant = {
  clusterRef: reference.describe('The NifiCluster. It cannot change.'),
  accessPolicies: list('All that it is allowed. Any other policy that names it loses it.', accessPolicy),
};

export const userSpec = z.object({
  ...tenant,
  identity: text('Who it is to NiFi; this resource’s name by default.'),
  createCert: z
    .boolean()
    .default(true)
    .describe('Issues a certificate whose common name is this resource’s.'),
  secretName: text('The Secret for the certificate; this resource’s name by default.'),
  dnsNames: list('Host names for the certificate.', z.string()),
  includeJKS: flag('Adds keystore.jks, truststore.jks and their password to the Secret.'),
});

export const groupSpec = z.object({
  ...tenant,
  identity: text('Its name in NiFi; <namespace>-<name> by default.'),
  usersRef: list('The NifiUsers in it.', reference),
});

export type AccessPolicy = z.infer<typeof accessPolicy>;
export type UserSpec = z.infer<typeof userSpec>;
export type GroupSpec = z.infer<typeof groupSpec>;
