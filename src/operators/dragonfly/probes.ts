import type { k8s } from '../../index.ts';
import type { Feature, Scope } from './feature.ts';
import { ADMIN_PORT } from './names.ts';

const SCRIPT_DIR = '/etc/dragonfly/probes';
const ASK = `redis-cli -p ${ADMIN_PORT}`;
const ANSWERS = `${ASK} PING | grep -Eq 'PONG|LOADING'\n`;

const PROBES = {
  liveness: { field: 'customLivenessProbeConfigMap', script: ANSWERS },
  readiness: {
    field: 'customReadinessProbeConfigMap',
    script: `${ASK} INFO persistence | grep -q '^loading:0'\n`,
  },
  startup: { field: 'customStartupProbeConfigMap', script: ANSWERS },
} as const;

type Probe = keyof typeof PROBES;
const ALL = Object.keys(PROBES) as Probe[];

/**
 * Holds back SIGTERM for up to 10 s while the server has replicas, so that an evicted master is still there
 * to hand over. Dragonfly exits by itself once it has.
 */
const AWAIT_HAND_OVER = `for _ in $(seq 10); do ${ASK} INFO replication | grep -q '^connected_slaves:[1-9]' || break; sleep 1; done`;

function usesScripts({ spec }: Scope): boolean {
  return ALL.some((probe) => spec[PROBES[probe].field]?.name);
}

/** One custom script switches all three probes to mounted scripts. */
export function probeScripts(scope: Scope): Feature[] {
  if (!usesScripts(scope)) return [];
  return ALL.map((probe) => {
    const { field, script } = PROBES[probe];
    const key = `${probe}-check.sh`;
    const custom = scope.spec[field]?.name;
    const name = custom || `${scope.name}-${probe}-probe`;
    const mounted = {
      mounts: [{ name: `${probe}-probe`, mountPath: `${SCRIPT_DIR}/${key}`, subPath: key }],
      volumes: [{ name: `${probe}-probe`, configMap: { name } }],
    };
    if (!custom) {
      const metadata = scope.metadata(name);
      return {
        ...mounted,
        objects: [{ apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { [key]: script } }],
      };
    }
    // The kubelet never updates a file that is mounted by subPath.
    const data = scope.inputs.configMap({ name, keys: [key], field: `spec.${field}` });
    return { ...mounted, restartOn: [data?.fingerprint(key)] };
  });
}

export function probes(scope: Scope): Partial<k8s.V1Container> {
  const scripted = usesScripts(scope);
  const run = (probe: Probe, timing: k8s.V1Probe): k8s.V1Probe => ({
    exec: {
      command: ['/bin/sh', scripted ? `${SCRIPT_DIR}/${probe}-check.sh` : '/usr/local/bin/healthcheck.sh'],
    },
    timeoutSeconds: 5,
    ...timing,
  });
  return {
    livenessProbe: run('liveness', { initialDelaySeconds: 10, periodSeconds: 10 }),
    readinessProbe: run('readiness', { periodSeconds: 5 }),
    startupProbe: scripted ? run('startup', { periodSeconds: 5, failureThreshold: 60 }) : undefined,
    lifecycle: { preStop: { exec: { command: ['/bin/sh', '-c', AWAIT_HAND_OVER] } } },
  };
}
