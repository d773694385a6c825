import type { Inputs, KubeObject, Rendering, Resource, Workload } from '../../index.ts';
import { disruptionBudget, flagValue, kinds } from '../../index.ts';
import { type Broker, findBrokers } from './brokers.ts';
import { type Course, chooseCourse, mayRun } from './course.ts';
import { foundingConfig } from './founding.ts';
import { type Mode, wishOf } from './layout.ts';
import { groupOf, memberNames, type ServerGroup } from './names.ts';
import { checkPartitions, partitionsConfig } from './partitions.ts';
import { CONTAINER, memberClaims, memberPod } from './pod.ts';
import type { Spec } from './schema.ts';
import type { Blueprint } from './server.ts';
import { storeOf } from './store.ts';

/** The server's last release. */
const DEFAULT_IMAGE = 'nats-streaming:0.25.6';

export interface Settings {
  mode: Mode;
  /** A Raft group exists, so that members have to be added to it and removed from it. */
  founded: boolean;
  brokers: Broker[];
}

export function render({ metadata, spec }: Resource<Spec>, inputs: Inputs): Rendering<Settings> {
  const { name, namespace } = metadata;
  const store = storeOf(spec, inputs);
  checkServer(spec, inputs);
  checkPartitions(spec, store.type, inputs);
  const course = chooseCourse(wishOf(spec, store, inputs), inputs);
  const { mode } = course.layout;
  advise(spec, course, inputs);

  const partitions = spec.partitions ?? [];
  const groups = partitions.length > 0 ? partitions.map((each) => groupOf(name, each)) : [groupOf(name)];
  const image = imageOf(spec, inputs);
  const budgeted = spec.disruptionBudget !== false && course.size > 1;
  const founded = mode === 'Raft' && course.founders === 0 && !course.held;
  return {
    objects: [
      ...(mode === 'Raft' ? [foundingConfig(name, course, inputs)] : []),
      ...(partitions.length > 0 ? [partitionsConfig(name, partitions)] : []),
      ...(budgeted ? groups.map((group) => budgetOf(group, course)) : []),
    ],
    workloads: groups.flatMap((group) => members({ spec, group, mode, store, image }, course, inputs)),
    settings: { mode, founded, brokers: founded ? findBrokers(spec.natsSvc, namespace, inputs) : [] },
    holdWorkloads: course.held,
    waitingFor: waitingFor(course),
    remark: remarkOn(course),
  };
}

function members(blueprint: Blueprint, course: Course, inputs: Inputs): Workload[] {
  const { prefix, partition } = blueprint.group;
  const source = blueprint.store.type === 'SQL' ? partition?.sql?.source : undefined;
  const database =
    source &&
    inputs.secret({ name: source.name, keys: [source.key], field: [source] })?.fingerprint(source.key);
  return memberNames(prefix, course.size).map((name, index) => ({
    object: memberPod(blueprint, name, inputs),
    claims: memberClaims(blueprint, name, inputs),
    restartOn: [course.layout.mode, [...(partition?.channels ?? [])].sort(), database ?? null],
    stopped: !mayRun(name, index, course, inputs),
  }));
}

function checkServer({ natsSvc, image, template }: Spec, inputs: Inputs): void {
  const server = template?.spec?.containers?.[0];
  if (!natsSvc && flagValue(server?.args, 'ns', 'nats_server') === undefined) {
    inputs.reject('spec.natsSvc', 'name the Service of your NATS servers');
  }
  if (!server) return;
  inputs.ignore([server, 'command'], 'the operator writes the command; pass extra flags as args');
  if (image && image !== server.image) inputs.ignore([server, 'image'], 'spec.image overrides it');
  if (server.name && server.name !== CONTAINER) {
    inputs.warn(`The first container is the server, and its pods name it ${CONTAINER}, not ${server.name}.`);
  }
}

/** Unless the user names an image, servers stay on the version that wrote their stores. */
function imageOf({ image, template }: Spec, inputs: Inputs): string {
  return (
    image ||
    template?.spec?.containers?.[0]?.image ||
    inputs.remember('image', () => inputs.live(kinds.Pod)[0]?.spec.containers[0]?.image ?? DEFAULT_IMAGE)
  );
}

function advise({ config }: Spec, { layout, size }: Course, inputs: Inputs): void {
  if (layout.mode !== 'Raft' && config?.raftLogging) {
    inputs.ignore('spec.config.raftLogging', 'the servers are not a Raft group');
  }
  if (layout.store === 'file' && !layout.place) {
    inputs.warn('The file store goes with its pods. Set spec.volumeClaimTemplate to keep messages.');
  }
  if (layout.mode === 'Raft' && size % 2 === 0) {
    inputs.warn(`A Raft group of ${size} survives no more failures than one of ${size - 1}.`);
  }
}

function budgetOf({ prefix, labels }: ServerGroup, { size, present }: Course): KubeObject {
  return disruptionBudget({ name: `${prefix}-members` }, labels, {
    minAvailable: Math.max(size, present) - 1,
  });
}

function waitingFor({ held, clearing, growing, founders, layout }: Course): string | undefined {
  if (held) return 'the change of store or mode to be approved or undone; until then no pod is replaced';
  if (growing) return 'the Raft group to be whole, before the next member is added';
  if (founders === 0 || clearing) return undefined;
  return layout.mode === 'Raft'
    ? `the Raft group to be founded by its first ${founders === 1 ? 'member' : `${founders} members`}`
    : `the first member to start as ${layout.mode}`;
}

function remarkOn({ layout, size }: Course): string | undefined {
  if (layout.mode !== 'FaultTolerance' || size === 1) return undefined;
  return layout.partitioned
    ? 'One server of each partition is active. Standbys add availability and no throughput.'
    : 'One server is active. Standbys add availability and no throughput; for that, see spec.partitions.';
}
