import {
  type ExecRequest,
  type Inputs,
  kindOf,
  kinds,
  type Pod,
  type Rendering,
  type Resource,
  z,
} from '../../../index.ts';
import { APP_CONTAINER, NAME_LABEL } from '../component.ts';
import { runtimeComponent } from '../index.ts';
import { executionOf } from './execution.ts';

const DEFAULT_TIMEOUT_SECONDS = 300;

export const operationSpec = z.object({
  podName: z.string().min(1).describe('A pod of a RuntimeComponent in this namespace.'),
  containerName: z.string().optional().describe(`The container. ${APP_CONTAINER} by default.`),
  command: z.array(z.string()).min(1).describe('The program and its arguments. No shell reads them.'),
  timeoutSeconds: z
    .int()
    .min(1)
    .max(86_400)
    .optional()
    .describe(`How long to wait for the command to end. ${DEFAULT_TIMEOUT_SECONDS} by default.`),
});

export interface Settings {
  request: ExecRequest;
  /** Why the command cannot start yet. */
  obstacle?: string;
}

/** A label alone is not enough: the pod must also come from the component's own workload. */
function belongsToComponent({ metadata: { labels = {}, ownerReferences } }: Pod, inputs: Inputs): boolean {
  const name = labels[NAME_LABEL];
  if (!name || !inputs.get(kindOf(runtimeComponent.api), name)) return false;
  const owner = ownerReferences?.find(({ controller }) => controller);
  if (owner?.kind === 'StatefulSet') return owner.name === name;
  const ofDeployment = owner?.name === `${name}-${labels['pod-template-hash']}`;
  return owner?.kind === 'ReplicaSet' && (ofDeployment || labels['serving.knative.dev/service'] === name);
}

function obstacleTo({ pod: name, container }: ExecRequest, inputs: Inputs): string | undefined {
  const pod = inputs.get(kinds.Pod, name);
  if (!pod || !belongsToComponent(pod, inputs)) {
    return `no RuntimeComponent in this namespace has a Pod/${name}; check spec.podName`;
  }
  const { containerStatuses = [], initContainerStatuses = [] } = pod.status ?? {};
  const state = [...containerStatuses, ...initContainerStatuses].find(
    ({ name }) => name === container,
  )?.state;
  if (state?.running && !pod.metadata.deletionTimestamp) return undefined;
  return `Pod/${name} runs no container ${container}; check the pod and spec.containerName`;
}

export function render(
  resource: Resource<z.infer<typeof operationSpec>>,
  inputs: Inputs,
): Rendering<Settings> {
  const { podName, containerName, command, timeoutSeconds = DEFAULT_TIMEOUT_SECONDS } = resource.spec;
  const container = containerName || APP_CONTAINER;
  const request = { pod: podName, container, command: [...command], timeoutMs: timeoutSeconds * 1000 };
  const execution = executionOf(resource);
  if (execution?.generation && execution.generation !== resource.metadata.generation) {
    inputs.ignore('spec', 'it changed after the command had started; create a new RuntimeOperation');
  }
  return {
    objects: [],
    settings: { request, obstacle: execution ? undefined : obstacleTo(request, inputs) },
  };
}
