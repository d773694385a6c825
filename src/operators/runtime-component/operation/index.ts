import { defineOperator, kindOf, kinds } from '../../../index.ts';
import { NAME_LABEL } from '../component.ts';
import { runtimeComponent } from '../index.ts';
import { executionStatus } from './execution.ts';
import { operationSpec, render } from './render.ts';
import { run } from './run.ts';

export const runtimeOperation = defineOperator({
  name: 'runtime-operation',
  api: {
    group: 'rc.app.stacks',
    versions: ['v1', 'v1beta2'],
    kind: 'RuntimeOperation',
    plural: 'runtimeoperations',
    description: 'A command to run once in a pod of a RuntimeComponent.',
    spec: operationSpec,
    columns: [
      { name: 'Pod', type: 'string', jsonPath: '.spec.podName' },
      { name: 'Exit code', type: 'integer', jsonPath: '.status.execution.exitCode' },
    ],
  },
  labels: { common: {}, owner: 'rc.app.stacks/operation' },
  produces: [],
  reads: [{ kind: kinds.Pod, labelSelector: NAME_LABEL }, { kind: kindOf(runtimeComponent.api) }],
  render,
  task: { run, exec: true },
  status: executionStatus,
});
