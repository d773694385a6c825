import type { Service } from '../../kube/kinds.ts';
import { nameOf } from '../../kube/object.ts';
import { missingApproval } from '../approval.ts';
import { planApply } from './apply.ts';
import type { Draft } from './draft.ts';
import { appliedFields, owns } from './field-set.ts';
import { confirm, type Sequence } from './step.ts';

/** The field that Kubernetes will not change in place, if there is one. */
function immutableChange({ spec: wanted }: Service, live: Service): string | undefined {
  const { spec } = live;
  if (wanted.type === 'ExternalName' || spec.type === 'ExternalName') return undefined;
  if (wanted.clusterIP ? wanted.clusterIP !== spec.clusterIP : spec.clusterIP === 'None') return 'clusterIP';
  if (wanted.ipFamilies?.[0] && wanted.ipFamilies[0] !== spec.ipFamilies?.[0]) return 'ipFamilies';
  if (wanted.type !== 'LoadBalancer' || spec.type !== 'LoadBalancer') return undefined;
  const classIsOurs =
    wanted.loadBalancerClass || owns(appliedFields(live), ['f:spec', 'f:loadBalancerClass']);
  return classIsOurs && wanted.loadBalancerClass !== spec.loadBalancerClass ? 'loadBalancerClass' : undefined;
}

/** Node ports are held by the Service that is to be replaced, and would fail the proof. */
function withoutNodePorts(service: Service): Service {
  const ports = service.spec.ports?.map((port) => ({ ...port, nodePort: undefined }));
  return { ...service, spec: { ...service.spec, ports, healthCheckNodePort: undefined } };
}

export function planService(draft: Draft, wanted: Service, live: Service | undefined): Sequence {
  const field = live && immutableChange(wanted, live);
  if (!live || !field) return planApply(wanted, live);

  const risk = `${nameOf(live)} must be replaced to change its ${field}, which changes its address`;
  const missing = missingApproval(draft.situation.resource, `replace ${live.metadata.name}`, risk);
  if (missing) {
    draft.findings.push(missing);
    return [];
  }
  draft.wait(`${nameOf(live)} is being replaced`);
  return [{ do: 'prove', object: withoutNodePorts(wanted) }, confirm, { do: 'delete', live, why: 'replace' }];
}
