import { type KubeObject, type k8s, kinds } from '../../index.ts';
import { type Component, headOf } from './component.ts';

function utilization(name: string, averageUtilization: number | undefined): k8s.V2MetricSpec[] {
  if (averageUtilization === undefined) return [];
  return [{ type: 'Resource', resource: { name, target: { type: 'Utilization', averageUtilization } } }];
}

export function autoscalerOf(component: Component, { apiVersion, kind }: KubeObject): KubeObject | undefined {
  const { spec, inputs, name } = component;
  const { autoscaling } = spec;
  if (!autoscaling) return undefined;
  const { minReplicas = 1, maxReplicas, behavior } = autoscaling;
  if (!maxReplicas || maxReplicas < minReplicas) {
    inputs.reject('spec.autoscaling.maxReplicas', `set it to minReplicas (${minReplicas}) or more`);
  }
  const metrics = [
    ...utilization('cpu', autoscaling.targetCPUUtilizationPercentage),
    ...utilization('memory', autoscaling.targetMemoryUtilizationPercentage),
    ...(autoscaling.metrics ?? []),
  ];
  if (minReplicas === 0 && !metrics.some(({ type }) => type === 'Object' || type === 'External')) {
    inputs.reject(
      'spec.autoscaling.minReplicas',
      'raise it to 1; only an Object or External metric can scale from 0',
    );
  }
  return {
    ...headOf(component, kinds.HorizontalPodAutoscaler),
    spec: {
      scaleTargetRef: { apiVersion, kind, name },
      minReplicas,
      maxReplicas,
      behavior,
      metrics: metrics.length > 0 ? metrics : undefined,
    },
  };
}
