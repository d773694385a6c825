import { port, stringMap, z } from '../../../index.ts';
import { flag, labelsAndAnnotations, list, section, text } from './fields.ts';

const protocol = z.enum(['TCP', 'UDP', 'SCTP']).default('TCP').describe('The port’s protocol.');

const listener = z.object({
  name: z.string().min(1).describe('Names the port, less its underscores.'),
  containerPort: port.describe('The port’s number.'),
  type: z
    .enum(['http', 'https', 'cluster', 's2s', 'prometheus', 'load-balance'])
    .optional()
    .describe('What NiFi serves there. Leave it out for a port that a processor opens.'),
  protocol,
});

const sslSecrets = z.object({
  create: flag('Makes a CA for the cluster, unless issuerRef is set.'),
  tlsSecretName: text('Without create: the Secret with your CA, under caCert and caKey.'),
  issuerRef: z
    .object({
      name: z.string().describe('The issuer’s name.'),
      kind: text('Issuer by default.'),
      group: text('cert-manager.io by default.'),
    })
    .optional()
    .describe('A cert-manager issuer to sign with. It must fill ca.crt.'),
  clusterScoped: flag('Has no effect: name a ClusterIssuer in issuerRef.'),
  pkiBackend: z.enum(['cert-manager', 'vault']).optional().describe('For Vault, use issuerRef.'),
});

export const listenersConfig = section('Ports, host names and TLS.', {
  internalListeners: list('The ports of each node: http or https, cluster, and any others.', listener),
  sslSecrets: sslSecrets.optional().describe('Turns TLS on. Needs a listener of type https.'),
  clusterDomain: text('The DNS domain; cluster.local by default.'),
  useExternalDNS: flag('Leaves the namespace and "svc" out of host names.'),
});

export const service = section('The Service behind the nodes’ host names.', {
  headlessEnabled: flag('One headless Service, in place of one for all nodes and one for each.'),
  serviceTemplate: text('Its name, with %s for the cluster’s; %s-headless or %s-all-node by default.'),
  ...labelsAndAnnotations,
});

export const externalService = z.object({
  name: z.string().min(1).describe('The Service’s name.'),
  metadata: section('For the Service.', labelsAndAnnotations),
  serviceAnnotations: stringMap.optional().describe('The older form of metadata.annotations.'),
  spec: z
    .object({
      portConfigs: list(
        'Its ports.',
        z.object({
          port: port.describe('The Service’s port.'),
          internalListenerName: z.string().describe('The listener that it leads to.'),
          nodePort: port.optional().describe('For the types NodePort and LoadBalancer.'),
          protocol: protocol.unwrap().optional().describe('The listener’s by default.'),
        }),
      ),
      type: text('As in a Service.'),
      sessionAffinity: text('ClientIP by default, since a login is valid on one node.'),
      clusterIP: text('As in a Service.'),
      externalIPs: z.array(z.string()).optional().describe('As in a Service.'),
      externalName: text('As in a Service.'),
      loadBalancerIP: text('As in a Service.'),
      loadBalancerClass: text('As in a Service.'),
      loadBalancerSourceRanges: z.array(z.string()).optional().describe('As in a Service.'),
      externalTrafficPolicy: text('As in a Service.'),
      internalTrafficPolicy: text('As in a Service.'),
    })
    .describe('What the Service exposes, and how.'),
});

export type Listener = z.infer<typeof listener>;
