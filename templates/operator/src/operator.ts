import { core, type Deployment, defineOperator, kinds, z } from 'keelson';

export const operator = defineOperator({
  name: 'website',
  api: {
    group: 'example.com',
    versions: ['v1'],
    kind: 'Website',
    plural: 'websites',
    description: 'A web server with one page.',
    // The one source of the types, the validation and the CRD.
    spec: z.object({
      page: z.string().describe('The HTML to serve.'),
      replicas: z.int().min(0).max(100).default(1).describe('How many servers to run.'),
      image: z.string().default('nginxinc/nginx-unprivileged:stable').describe("The servers' image."),
      resources: core('ResourceRequirements').optional().describe('CPU and memory for each server.'),
    }),
  },
  labels: { common: { 'app.kubernetes.io/managed-by': 'my-operator' }, owner: 'example.com/website' },
  // The operator's RBAC rules follow from this list.
  produces: [kinds.ConfigMap, kinds.Service, kinds.Deployment],

  // Say what should exist. A field that is set and not read here is reported to the user.
  render({ metadata: { name }, spec }) {
    const labels = { 'example.com/website': name };
    const container = {
      name: 'server',
      image: spec.image,
      resources: spec.resources,
      volumeMounts: [{ name: 'page', mountPath: '/usr/share/nginx/html' }],
    };
    const deployment: Deployment = {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata: { name },
      spec: {
        replicas: spec.replicas,
        selector: { matchLabels: labels },
        template: {
          metadata: { labels },
          spec: { containers: [container], volumes: [{ name: 'page', configMap: { name } }] },
        },
      },
    };
    const ports = [{ port: 80, targetPort: 8080 }];
    return {
      objects: [
        { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name }, data: { 'index.html': spec.page } },
        { apiVersion: 'v1', kind: 'Service', metadata: { name }, spec: { selector: labels, ports } },
      ],
      workloads: [{ object: deployment }],
      settings: undefined,
    };
  },
});
