import { defineOperator, kinds } from '../../index.ts';
import type { View } from './hooks/observe.ts';
import { label } from './labels.ts';
import { templateKind } from './model/installation.ts';
import { render } from './render.ts';
import { installationApi, type Spec, templateApi } from './schema/spec.ts';
import type { Settings } from './settings.ts';
import { status } from './status.ts';

export const clickhouse = defineOperator<Spec, Settings, View>({
  name: 'clickhouse',
  api: installationApi,
  companions: [templateApi],
  labels: { common: { [label('app')]: 'chop' }, owner: label('chi') },
  produces: [kinds.StatefulSet, kinds.Service, kinds.ConfigMap, kinds.Secret, kinds.PodDisruptionBudget],
  reads: [{ kind: templateKind }],
  predecessor: {
    fieldManagers: ['clickhouse-operator'],
    finalizers: ['finalizer.clickhouseinstallation.altinity.com'],
    pods: [
      { labelSelector: 'app=clickhouse-operator' },
      { labelSelector: 'app.kubernetes.io/name=altinity-clickhouse-operator' },
    ],
  },
  render,
  members: {
    hooks: async () => (await import('./hooks/index.ts')).hooks,
    groupBy: [label('cluster'), label('shard')],
  },
  status,
});
