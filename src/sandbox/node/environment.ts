import type { V1Container, V1EnvVarSource, V1ResourceFieldSelector } from '@kubernetes/client-node';
import { parseQuantity } from '../../kube/quantity.ts';
import type { Sources } from './sources.ts';

/** Expands `$(NAME)` as the kubelet does: `$$` is a dollar sign, and an unknown name stays as it is. */
export function expand(text: string, env: Record<string, string>): string {
  return text.replace(/\$\$|\$\(([^)]*)\)/g, (whole, name?: string) => {
    if (name === undefined) return '$';
    return Object.hasOwn(env, name) ? String(env[name]) : whole;
  });
}

function resourceOf(container: V1Container, { resource, divisor }: V1ResourceFieldSelector): string {
  const [bound, name = ''] = resource.split('.');
  const quantity = container.resources?.[bound as 'limits' | 'requests']?.[name] ?? 0;
  return String(Math.ceil(parseQuantity(quantity) / (parseQuantity(divisor) || 1)));
}

async function referenced(
  { configMapKeyRef, secretKeyRef, fieldRef, resourceFieldRef }: V1EnvVarSource,
  container: V1Container,
  sources: Sources,
): Promise<string | undefined> {
  if (fieldRef) return sources.field(fieldRef.fieldPath);
  if (resourceFieldRef) return resourceOf(container, resourceFieldRef);
  const reference = secretKeyRef ?? configMapKeyRef;
  if (!reference) return undefined;
  const values = await sources.read(secretKeyRef ? 'Secret' : 'ConfigMap', reference, [reference.key]);
  return values.get(reference.key)?.toString();
}

/** A container's variables. Throws while something that they need is missing. */
export async function environmentOf(
  container: V1Container,
  sources: Sources,
): Promise<Record<string, string>> {
  const env: Record<string, string> = {};
  for (const { prefix = '', secretRef, configMapRef } of container.envFrom ?? []) {
    const values = await sources.read(secretRef ? 'Secret' : 'ConfigMap', secretRef ?? configMapRef ?? {});
    for (const [key, value] of values) env[prefix + key] = value.toString();
  }
  for (const { name, value = '', valueFrom } of container.env ?? []) {
    const resolved = valueFrom ? await referenced(valueFrom, container, sources) : expand(value, env);
    if (resolved !== undefined) env[name] = resolved;
  }
  return { HOSTNAME: sources.field('spec.hostname') || sources.field('metadata.name'), ...env };
}
