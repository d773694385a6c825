import { actions } from '../../engine/annotations.ts';
import type { Operator } from '../../engine/operator.ts';
import type { KubeObject } from '../../kube/object.ts';

const HEALTH = `local annotations = obj.metadata.annotations or {}
if annotations["${actions.pause}"] == "true" then
  return { status = "Suspended", message = "Paused" }
end
if obj.status == nil or obj.status.observedGeneration ~= obj.metadata.generation then
  return { status = "Progressing", message = "Waiting for the operator" }
end
local conditions = { Ready = {}, Stalled = {} }
for _, condition in ipairs(obj.status.conditions or {}) do
  conditions[condition.type] = condition
end
if conditions.Ready.reason == "Paused" then
  return { status = "Suspended", message = conditions.Ready.message }
elseif conditions.Stalled.status == "True" then
  return { status = "Degraded", message = conditions.Stalled.message }
elseif conditions.Ready.status == "True" then
  return { status = "Healthy", message = conditions.Ready.message }
end
return { status = "Progressing", message = conditions.Ready.message }
`;

/** The keys of Argo CD's ConfigMap that give each kind a health check. Server-side apply leaves its others. */
export function argoHealthChecks(operators: Operator[], namespace = 'argocd'): KubeObject {
  const checks = operators.map(({ api }) => [
    `resource.customizations.health.${api.group}_${api.kind}`,
    HEALTH,
  ]);
  const metadata = { name: 'argocd-cm', namespace };
  return { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: Object.fromEntries(checks) };
}
