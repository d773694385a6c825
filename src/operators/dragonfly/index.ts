import { defineOperator, kinds } from '../../index.ts';
import { commonLabels } from './names.ts';
import type { View } from './observe.ts';
import { render, type Settings } from './render.ts';
import { type Spec, spec } from './schema.ts';
import { status } from './status.ts';

export const dragonfly = defineOperator<Spec, Settings, View>({
  name: 'dragonfly',
  api: {
    group: 'dragonflydb.io',
    versions: ['v1alpha1'],
    kind: 'Dragonfly',
    plural: 'dragonflies',
    description: 'A Dragonfly master with its replicas, behind one Service.',
    spec,
    scale: 'replicas',
    columns: [
      { name: 'Phase', type: 'string', jsonPath: '.status.phase' },
      { name: 'Master', type: 'string', jsonPath: '.status.master' },
      { name: 'Replicas', type: 'integer', jsonPath: '.spec.replicas' },
    ],
  },
  labels: { common: commonLabels, owner: 'app' },
  produces: [
    kinds.StatefulSet,
    kinds.Service,
    kinds.PodDisruptionBudget,
    kinds.NetworkPolicy,
    kinds.ConfigMap,
  ],
  predecessor: {
    // A Go client's field manager is its program's name: `manager` in the published image.
    fieldManagers: ['manager', 'dragonfly-operator'],
    pods: [{ labelSelector: 'control-plane=controller-manager', image: 'dragonfly' }],
  },
  render,
  members: {
    hooks: async () => (await import('./hooks.ts')).hooks,
    // A crash closes the connection, which is noticed at once. Polling finds what hangs.
    pollMs: 3000,
    replicated: true,
    fallbackSettings: {},
  },
  status,
});
