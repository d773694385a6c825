import { type k8s, kinds, type Labels } from '../../index.ts';
import { type Feature, gather, type Scope } from './feature.ts';
import { commandLine } from './flags.ts';
import {
  ADMIN_PORT,
  CLIENT_PORT,
  CONTAINER,
  dragonflyIn,
  MASTER_IP_LABEL,
  REPLICATION_GATE,
  ROLE_LABEL,
  selectorLabels,
  VERSION,
} from './names.ts';
import { probes } from './probes.ts';

const DEFAULT_IMAGE = `docker.dragonflydb.io/dragonflydb/dragonfly:${VERSION}`;
const DRAGONFLY_GROUP = 999;

/** Fields that reach nothing but the generated container. */
const CONTAINER_FIELDS = [
  'image',
  'imagePullPolicy',
  'args',
  'env',
  'resources',
  'containerSecurityContext',
  'authentication.passwordFromSecret',
  'snapshot.dir',
];

export function memcached({ spec, inputs }: Scope): Feature {
  const port = spec.memcachedPort;
  if (!port) return {};
  if (port === CLIENT_PORT || port === ADMIN_PORT) {
    inputs.reject(
      'spec.memcachedPort',
      `Dragonfly already listens on ${port}; choose another, such as 11211`,
    );
  }
  return { args: [`--memcached_port=${port}`], ports: [{ name: 'memcached', containerPort: port }] };
}

export function environment({ spec, inputs }: Scope): Feature {
  const env = spec.env ?? [];
  return {
    env: [...env, { name: 'HEALTHCHECK_PORT', value: String(ADMIN_PORT) }],
    restartOn: env.map(({ valueFrom }) => {
      const ref = valueFrom?.secretKeyRef ?? valueFrom?.configMapKeyRef;
      if (!ref?.name) return undefined;
      const reference = { name: ref.name, keys: [ref.key], optional: ref.optional, field: [ref] as const };
      return (valueFrom?.secretKeyRef ? inputs.secret(reference) : inputs.configMap(reference))?.fingerprint(
        ref.key,
      );
    }),
  };
}

function imageOf({ name, spec, inputs }: Scope): string {
  if (spec.image && !/^\w[\w.:@/[\]-]*$/.test(spec.image)) {
    inputs.reject('spec.image', `this is no image reference; give one such as ${DEFAULT_IMAGE}`);
  }
  return (
    spec.image ||
    inputs.inherited(
      kinds.StatefulSet,
      name,
      'image',
      (adopted) => dragonflyIn(adopted.spec.template.spec)?.image,
    ) ||
    inputs.options['dragonfly-image'] ||
    DEFAULT_IMAGE
  );
}

function containers(scope: Scope, features: Feature[]): k8s.V1Container[] {
  const { spec, inputs } = scope;
  const additional = spec.additionalContainers ?? [];
  if (additional.some(({ name }) => name === CONTAINER)) {
    for (const field of CONTAINER_FIELDS) {
      inputs.ignore(`spec.${field}`, `additionalContainers replaces the ${CONTAINER} container whole`);
    }
    return additional;
  }
  const mounts = gather(features, (feature) => feature.mounts);
  const dragonfly = {
    name: CONTAINER,
    image: imageOf(scope),
    imagePullPolicy: spec.imagePullPolicy,
    args: commandLine(
      scope,
      gather(features, (feature) => feature.args),
    ),
    env: gather(features, (feature) => feature.env),
    ports: [
      { name: 'redis', containerPort: CLIENT_PORT },
      { name: 'admin', containerPort: ADMIN_PORT },
      ...gather(features, (feature) => feature.ports),
    ],
    volumeMounts: mounts.length ? mounts : undefined,
    resources: spec.resources,
    securityContext: spec.containerSecurityContext,
    ...probes(scope),
  };
  return [...additional, dragonfly];
}

function volumes({ spec, inputs }: Scope, features: Feature[]): k8s.V1Volume[] | undefined {
  const claims = gather(features, (feature) => feature.claims);
  const additional = (spec.additionalVolumes ?? []).filter((volume) => {
    const clashes = claims.some(({ metadata }) => metadata?.name === volume.name);
    if (clashes) inputs.ignore([volume], 'a persistentVolumeClaimSpec makes a volume of this name');
    return !clashes;
  });
  const generated = gather(features, (feature) => feature.volumes);
  const all = [
    ...additional,
    ...generated.filter(({ name }) => !additional.some((own) => own.name === name)),
  ];
  return all.length ? all : undefined;
}

function labels({ name, spec, inputs }: Scope): Labels {
  const maps = [spec.labels, spec.podMetadata?.labels];
  const merged = inputs.overlay(...maps, selectorLabels(name));
  for (const key of [ROLE_LABEL, MASTER_IP_LABEL]) {
    for (const map of maps) if (map) inputs.ignore([map, key], 'the operator sets this label by election');
    delete merged[key];
  }
  return merged;
}

export function podTemplate(
  scope: Scope,
  features: Feature[],
): k8s.V1PodTemplateSpec & { spec: k8s.V1PodSpec } {
  const { spec, inputs } = scope;
  const defaultSecurity = spec.skipFSGroup ? undefined : { fsGroup: DRAGONFLY_GROUP };
  return {
    metadata: {
      labels: labels(scope),
      annotations: inputs.overlay(spec.annotations, spec.podMetadata?.annotations),
    },
    spec: {
      initContainers: spec.initContainers,
      containers: containers(scope, features),
      volumes: volumes(scope, features),
      readinessGates: spec.enableReplicationReadinessGate ? [{ conditionType: REPLICATION_GATE }] : undefined,
      securityContext: spec.podSecurityContext ?? defaultSecurity,
      imagePullSecrets: spec.imagePullSecrets,
      serviceAccountName: spec.serviceAccountName,
      priorityClassName: spec.priorityClassName,
      affinity: spec.affinity,
      nodeSelector: spec.nodeSelector,
      tolerations: spec.tolerations,
      topologySpreadConstraints: spec.topologySpreadConstraints,
    },
  };
}
