import { type Data, type KubeObject, kinds } from '../../index.ts';
import { type Component, headOf } from './component.ts';

export interface Address {
  protocol: string;
  port?: number;
  certificate?: Data;
  publicUri?: string;
}

/** The Secret from which other components learn how to connect, as the Service Binding specification has it. */
export function bindingOf(component: Component, address: Address): KubeObject | undefined {
  const { spec, inputs, namespace } = component;
  if (!spec.service?.bindable) return undefined;
  const name = `${component.name}-expose-binding`;
  const overrides = inputs.secret({ name: `${name}-override`, optional: true });
  const host = overrides?.text('host') ?? `${component.name}.${namespace}.svc.cluster.local`;
  const port = overrides?.text('port') ?? String(address.port ?? '');
  const protocol = overrides?.text('protocol') ?? address.protocol;
  const basePath = overrides?.text('basePath') ?? '/';
  const path = basePath.replace(/^(?=[^/])/, '/');
  const certificates = ['tls.crt', 'ca.crt'].map((key) => address.certificate?.text(key) ?? '').join('');
  const values = {
    host,
    port,
    protocol,
    basePath,
    uri: `${protocol}://${host}${port && `:${port}`}${path}`,
    ...(certificates && { certificates }),
    ...(address.publicUri && { 'ingress-uri': address.publicUri.replace(/\/$/, '') + path }),
  };
  const data = [
    ...Object.entries(values).map(([key, value]) => [key, Buffer.from(value).toString('base64')]),
    ...(overrides?.keys ?? []).map((key) => [key, overrides?.bytes(key)?.toString('base64')]),
  ];
  return { ...headOf(component, kinds.Secret, { name }), data: Object.fromEntries(data) };
}
