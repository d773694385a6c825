import type { KubeObject } from '../../kube/object.ts';
import { toYaml } from '../../kube/yaml.ts';
import { operatorsOf } from '../environment.ts';
import type { Product } from '../product.ts';
import { listFlags } from './manifests.ts';
import { monitoringObjects } from './monitoring.ts';
import { grant, objectOf, type PodSettings, podDefaults, shardObjects } from './objects.ts';
import { rulesOf } from './rules.ts';

/** Stands for a template expression, as a value or as the start of one. */
function expression(code: string): string {
  return `HELM${Buffer.from(code).toString('hex')}_`;
}

/** The objects as a template, in which all but the expressions is literal. */
function template(objects: KubeObject[]): string {
  const text = toYaml(objects)
    .replaceAll('{{', '{{ "{{" }}')
    .replace(/HELM([\da-f]+)_(\S*)/g, (_, hex: string, suffix: string) => {
      const code = Buffer.from(hex, 'hex').toString();
      return `{{ toJson ${suffix ? `(print ${code} "${suffix}")` : code} }}`;
    });
  return `---\n${text}`;
}

function accessTemplate(product: Product): string {
  const installation = installationOf(product);
  const role = expression('(print $.Release.Namespace ":" $.Release.Name)');
  const granting = (rules: string, namespace?: string): string =>
    template(grant(installation, role, expression(`(uniq ${rules})`), namespace));
  return `{{- $catalog := .Files.Get "rules.json" | fromJson }}
{{- $watched := list }}{{ $shared := list }}{{ $cluster := list }}
{{- range .Values.operators | default (keys $catalog | sortAlpha) }}
{{- $rules := get (get $catalog .) (ternary "exec" "plain" $.Values.allowExec) }}
{{- $watched = concat $watched $rules.watched }}
{{- $shared = concat $shared $rules.shared }}
{{- $cluster = concat $cluster $rules.cluster }}
{{- end }}
{{- if not .Values.watchNamespaces }}{{ $cluster = concat $watched $cluster }}{{ end }}
${template([objectOf(installation, 'v1', 'ServiceAccount')])}{{- if $cluster }}
${granting('$cluster')}{{- end }}
{{- range .Values.watchNamespaces }}
${granting('$watched', expression('.'))}{{- end }}
{{- range .Values.sharedNamespaces }}
{{- if and $.Values.watchNamespaces (not (has . $.Values.watchNamespaces)) }}
${granting('$shared', expression('.'))}{{- end }}
{{- end }}
`;
}

function operatorTemplate(product: Product): string {
  const values = ['image', ...Object.keys(podDefaults)].map((key) => [key, expression(`$.Values.${key}`)]);
  const settings: PodSettings = { ...Object.fromEntries(values), args: expression('$args') };
  const lists = Object.entries(listFlags).map(
    ([key, flag]) =>
      `{{- with $.Values.${key} }}{{ $args = append $args (print "${flag}=" (join "," .)) }}{{ end }}`,
  );
  return `{{- range $shard := prepend .Values.shards "" }}
{{- $name := print $.Release.Name "-" $shard | trimSuffix "-" }}
{{- $args := list "run" (print "--lease=" $.Release.Name) (print "--operator-namespace=" $.Release.Namespace) }}
${lists.join('\n')}
{{- range $key, $value := $.Values.options }}{{ $args = append $args (print "--option=" $key "=" $value) }}{{ end }}
{{- if $.Values.allowExec }}{{ $args = append $args "--allow-exec" }}{{ end }}
{{- if $shard }}{{ $args = append $args (print "--shard=" $shard) }}{{ end }}
${template(shardObjects(installationOf(product), expression('$name'), settings))}{{- end }}
`;
}

function installationOf(product: Product): { product: Product; name: string; namespace: string } {
  return { product, name: expression('$.Release.Name'), namespace: expression('$.Release.Namespace') };
}

function typeOf(value: unknown): string {
  return Array.isArray(value) ? 'array' : typeof value;
}

/** The files of a Helm chart, by path. It has no CRDs, so that uninstalling deletes no one's data. */
export async function chartFiles(product: Product, image: string): Promise<Record<string, string>> {
  const { name, version, description } = product;
  const catalog: Record<string, object> = {};
  for (const { name: operator } of await product.operators()) {
    const rules = async (allowExec: boolean): Promise<object> =>
      rulesOf(await operatorsOf(product, { operators: [operator], allowExec }));
    catalog[operator] = { plain: await rules(false), exec: await rules(true) };
  }
  const settings: [key: string, value: unknown, help: string][] = [
    ['image', image, 'Build it from the Dockerfile, and push it where the cluster can pull it.'],
    ['operators', [], `Any of ${Object.keys(catalog).join(', ')}. Empty for all.`],
    ['watchNamespaces', [], 'Empty for the whole cluster.'],
    ['sharedNamespaces', [], 'Namespaces whose Secrets, ConfigMaps and templates any resource may refer to.'],
    ['allowExec', false, 'Turns on the kinds that run commands in pods.'],
    ['options', {}, "The operators' settings, such as default images."],
    ['shards', [], 'Each adds a Deployment for the resources labelled with its name.'],
    [
      'monitoring',
      false,
      "Adds a PodMonitor, alert rules and a dashboard. Needs the Prometheus operator's CRDs.",
    ],
  ];
  const defaults = { ...Object.fromEntries(settings), ...podDefaults };
  const properties = {
    ...Object.fromEntries(Object.entries(defaults).map(([key, value]) => [key, { type: typeOf(value) }])),
    operators: { type: 'array', items: { enum: Object.keys(catalog) } },
    global: { type: 'object' },
  };
  const documented = settings.map(([key, value, help]) => `# ${help}\n${toYaml([{ [key]: value }])}`);
  const json = (value: object): string => `${JSON.stringify(value, null, 2)}\n`;
  return {
    'Chart.yaml': toYaml([
      { apiVersion: 'v2', name, description, version, appVersion: version, kubeVersion: '>=1.29.0-0' },
    ]),
    'values.yaml': [...documented, `# The operator's own pods.\n${toYaml([podDefaults])}`].join('\n'),
    'values.schema.json': json({ type: 'object', properties, additionalProperties: false }),
    'rules.json': json(catalog),
    'templates/access.yaml': accessTemplate(product),
    'templates/operator.yaml': operatorTemplate(product),
    'templates/monitoring.yaml': `{{- if .Values.monitoring }}\n${template(monitoringObjects(installationOf(product)))}{{- end }}\n`,
    'templates/NOTES.txt': `The CRDs are not in this chart. Install or upgrade them with:\n\n  ${name} manifests --crds | kubectl apply --server-side --force-conflicts -f -\n`,
  };
}
