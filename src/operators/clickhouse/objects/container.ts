import type { k8s } from '../../../index.ts';
import type { Host } from '../model/host.ts';
import type { Installation } from '../model/installation.ts';
import { at } from '../model/merge.ts';
import type { PortName } from '../model/ports.ts';
import { isOn, type SecretKey } from '../schema/values.ts';

const DEFAULT_IMAGE = 'clickhouse/clickhouse-server:latest';
const LOG_IMAGE = 'registry.access.redhat.com/ubi8/ubi-minimal:latest';
export const LOG_CONTAINER = 'clickhouse-log';

export function mainContainer(pod: k8s.V1PodSpec | undefined): k8s.V1Container | undefined {
  return pod?.containers?.find(({ name }) => name === 'clickhouse') ?? pod?.containers?.[0];
}

export function imageOf({ inputs }: Installation, host: Host): string {
  return mainContainer(host.podTemplate?.spec)?.image || inputs.options['clickhouse-image'] || DEFAULT_IMAGE;
}

/** A port's name, or its number where the pod template gives it another name: a port can have only one. */
export function targetOf(host: Host, name: string): string | number {
  const number = host.ports.get(name as PortName);
  const given = mainContainer(host.podTemplate?.spec)?.ports ?? [];
  const renamed = given.some(
    (port) => port.containerPort === number && !host.ports.has(port.name as PortName),
  );
  return number && renamed && !given.some((port) => port.name === name) ? number : name;
}

function portsOf({ inputs }: Installation, host: Host, given: k8s.V1ContainerPort[]): k8s.V1ContainerPort[] {
  const ports = given.map((port) => {
    const containerPort = host.ports.get(port.name as PortName) ?? port.containerPort;
    if (containerPort === port.containerPort) return port;
    inputs.ignore(at(port, 'containerPort'), "the host's own port of this name takes its place");
    return { ...port, containerPort };
  });
  const missing = [...host.ports].filter(
    ([, number]) => !ports.some((port) => port.containerPort === number),
  );
  return [...ports, ...missing.map(([name, containerPort]) => ({ name, containerPort }))];
}

function probesOf(host: Host, given: Partial<k8s.V1Container>, startup: boolean): Partial<k8s.V1Container> {
  const plain = host.ports.has('http');
  const httpGet = {
    path: '/ping',
    port: targetOf(host, plain ? 'http' : 'https'),
    scheme: plain ? 'HTTP' : 'HTTPS',
  };
  const ping = { httpGet, periodSeconds: 3 };
  return {
    startupProbe: given.startupProbe ?? (startup ? { ...ping, failureThreshold: 1200 } : undefined),
    livenessProbe: given.livenessProbe ?? { ...ping, initialDelaySeconds: 60, failureThreshold: 10 },
    readinessProbe: given.readinessProbe ?? ping,
  };
}

function troubleshot({ inputs }: Installation, given: Partial<k8s.V1Container>): Partial<k8s.V1Container> {
  const probes = ['startupProbe', 'livenessProbe', 'readinessProbe'];
  for (const probe of probes) inputs.ignore(at(given, probe), 'spec.troubleshoot turns the probes off');
  return {
    ...Object.fromEntries(probes.map((probe) => [probe, undefined])),
    command: ['/bin/sh', '-c', '"$@" || sleep 1800', 'sh', ...(given.command ?? ['/entrypoint.sh'])],
  };
}

export function serverContainer(
  chi: Installation,
  host: Host,
  secrets: Map<string, SecretKey>,
  startupProbe: boolean,
): k8s.V1Container {
  const given = mainContainer(host.podTemplate?.spec) ?? { name: 'clickhouse' };
  // The image's entry point would otherwise write a file to users.d, which is read-only.
  const skipSetup = given.command ? [] : [{ name: 'CLICKHOUSE_SKIP_USER_SETUP', value: '1' }];
  const fromSecrets = [...secrets].map(([variable, { name, key, optional }]) => ({
    name: variable,
    valueFrom: { secretKeyRef: { name, key, optional } },
  }));
  return {
    ...given,
    image: imageOf(chi, host),
    ports: portsOf(chi, host, given.ports ?? []),
    env: [...skipSetup, ...(given.env ?? []), ...fromSecrets],
    ...(isOn(chi.spec.troubleshoot) ? troubleshot(chi, given) : probesOf(host, given, startupProbe)),
  };
}

/** An idle container in which the logs can be read while the server is down. */
export function logContainer({ inputs }: Installation): k8s.V1Container {
  return {
    name: LOG_CONTAINER,
    image: inputs.options['clickhouse-log-image'] || LOG_IMAGE,
    command: ['/bin/sh', '-c', 'trap "exit 0" TERM; while true; do sleep 30 & wait; done'],
  };
}
