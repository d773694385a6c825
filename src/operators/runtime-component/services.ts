import { type KubeObject, type k8s, kinds, type Labels } from '../../index.ts';
import { type Component, headOf } from './component.ts';
import type { ComponentSpec } from './schema.ts';

export const MONITORED_LABEL: Labels = { 'monitor.rc.app.stacks/enabled': 'true' };

export function headlessName({ name }: Component): string {
  return `${name}-headless`;
}

export function mainPortOf({ service }: ComponentSpec): { name: string; port: number; targetPort: number } {
  const port = service?.port ?? 8080;
  return { name: service?.portName || `${port}-tcp`, port, targetPort: service?.targetPort ?? port };
}

export function portsOf(spec: ComponentSpec): k8s.V1ServicePort[] {
  const further = (spec.service?.ports ?? []).map((port) => ({
    ...port,
    name: port.name || `${port.port}-${(port.protocol ?? 'TCP').toLowerCase()}`,
    targetPort: port.targetPort || port.port,
  }));
  return [{ ...mainPortOf(spec), nodePort: spec.service?.nodePort }, ...further].map((port) => ({
    protocol: 'TCP',
    ...port,
  }));
}

function serviceOf(component: Component, type: string, metadata: Parameters<typeof headOf>[2]): KubeObject {
  const { spec, selector } = component;
  const { sessionAffinity, disableTopologyRouting } = spec.service ?? {};
  const head = headOf(component, kinds.Service, metadata);
  const routing: Labels = disableTopologyRouting ? {} : { 'service.kubernetes.io/topology-mode': 'Auto' };
  return {
    ...head,
    metadata: { ...head.metadata, annotations: { ...routing, ...head.metadata.annotations } },
    spec: {
      type: type === 'Headless' ? 'ClusterIP' : type,
      clusterIP: type === 'Headless' ? 'None' : undefined,
      selector,
      ports: portsOf(spec).map((port) => (type === 'NodePort' ? port : { ...port, nodePort: undefined })),
      sessionAffinity: sessionAffinity?.type ?? 'None',
      sessionAffinityConfig: sessionAffinity?.type === 'ClientIP' ? sessionAffinity.config : undefined,
    },
  };
}

export function mainService(component: Component, annotations: Labels | undefined): KubeObject {
  const { spec, inputs } = component;
  const type = spec.service?.type ?? 'ClusterIP';
  if (type !== 'NodePort') {
    for (const port of [spec.service ?? {}, ...(spec.service?.ports ?? [])]) {
      inputs.ignore([port, 'nodePort'], 'spec.service.type is not NodePort');
    }
  }
  if (spec.service?.sessionAffinity?.type !== 'ClientIP') {
    inputs.ignore('spec.service.sessionAffinity.config', 'its type is not ClientIP');
  }
  return serviceOf(component, type, {
    labels: spec.monitoring && MONITORED_LABEL,
    annotations: { ...spec.service?.annotations, ...annotations },
  });
}

export function headlessService(component: Component): KubeObject {
  return serviceOf(component, 'Headless', { name: headlessName(component) });
}
