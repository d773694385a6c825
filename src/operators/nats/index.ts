import { defineOperator, kinds } from '../../index.ts';
import type { View } from './monitor.ts';
import { ownership, PARTITION_LABEL } from './names.ts';
import { render, type Settings } from './render.ts';
import { type Spec, spec } from './schema.ts';

export const natsStreaming = defineOperator<Spec, Settings, View>({
  name: 'nats',
  api: {
    group: 'streaming.nats.io',
    versions: ['v1alpha1'],
    kind: 'NatsStreamingCluster',
    plural: 'natsstreamingclusters',
    shortNames: ['stanclusters', 'stancluster'],
    description: 'NATS Streaming servers: one alone, a fault-tolerance group, or a Raft group.',
    spec,
    columns: [
      { name: 'Size', type: 'integer', jsonPath: '.spec.size' },
      { name: 'Mode', type: 'string', jsonPath: '.status.mode' },
      { name: 'Leader', type: 'string', jsonPath: '.status.leader' },
    ],
    scale: 'size',
  },
  labels: ownership,
  produces: [kinds.Pod, kinds.ConfigMap, kinds.PodDisruptionBudget],
  reads: [{ kind: kinds.Claim }, { kind: kinds.Service }, { kind: kinds.Pod }],
  predecessor: {
    fieldManagers: ['nats-streaming-operator'],
    pods: [
      { labelSelector: 'name=nats-streaming-operator' },
      { labelSelector: 'app=nats-streaming-operator' },
    ],
  },
  render,
  members: { hooks: async () => (await import('./hooks.ts')).hooks, groupBy: [PARTITION_LABEL] },
  status({ settings, members }) {
    const serving = members.filter(({ role = '' }) => ['leader', 'active', 'standalone'].includes(role));
    return { mode: settings?.mode, leader: serving.map(({ name }) => name).join(',') || undefined };
  },
});
