import { port } from '../../../index.ts';
import type { HostTemplate, PodTemplate } from '../schema/spec.ts';
import { isOn } from '../schema/values.ts';
import type { Installation } from './installation.ts';
import type { Place } from './layout.ts';
import { at } from './merge.ts';

/** Each port by its name in pods and Services, in the spec and in the server's configuration. */
export const PORTS = [
  { name: 'tcp', field: 'tcpPort', setting: 'tcp_port', usual: 9000, when: 'insecure' },
  { name: 'secureclient', field: 'tlsPort', setting: 'tcp_port_secure', usual: 9440, when: 'secure' },
  { name: 'http', field: 'httpPort', setting: 'http_port', usual: 8123, when: 'insecure' },
  { name: 'https', field: 'httpsPort', setting: 'https_port', usual: 8443, when: 'secure' },
  { name: 'interserver', field: 'interserverHTTPPort', setting: 'interserver_http_port', usual: 9009 },
] as const;

export type PortName = (typeof PORTS)[number]['name'];

export interface Listeners {
  /** Whether the other hosts reach it over TLS. */
  secure: boolean;
  /** Those that are open. */
  ports: Map<PortName, number>;
}

/** The first value that is set. Those after it are not read. */
export function nearest<Level, T>(levels: Level[], pick: (level: Level) => T | undefined): T | undefined {
  for (const level of levels) {
    const value = pick(level);
    if (value !== undefined) return value;
  }
  return undefined;
}

function fromSettings(chi: Installation, { levels }: Place, setting: string): number | undefined {
  const settings = [...levels, chi.spec.configuration]
    .map((level) => level?.settings ?? {})
    .find((each) => setting in each);
  if (!settings || /^_removed?_$/.test(`${settings[setting]}`)) return undefined;
  const parsed = port.safeParse(Number(settings[setting]));
  return (
    parsed.data ?? chi.inputs.reject(at(settings, setting), 'must be a port number, written in the spec')
  );
}

export function listenersOf(
  chi: Installation,
  place: Place,
  template: HostTemplate | undefined,
  podTemplate: PodTemplate | undefined,
): Listeners {
  const cluster = place.shard.cluster.spec;
  const levels = place.levels.toSpliced(-1, 0, template?.spec ?? {});
  const open = {
    secure: nearest(levels, (level) => isOn(level.secure)) ?? false,
    insecure: nearest(levels, (level) => isOn(level.insecure)) ?? true,
  };
  const spread = template
    ? template.portDistribution?.some(({ type }) => type === 'ClusterScopeIndex')
    : podTemplate?.spec?.hostNetwork;

  const ports: Listeners['ports'] = new Map();
  for (const each of PORTS) {
    const usual = !('when' in each) || open[each.when] ? each.usual : undefined;
    const templated = (): number | undefined => {
      const base = template?.spec?.[each.field] ?? (spread ? usual : undefined);
      return base && base + (spread ? place.index.cluster : 0);
    };
    const number =
      nearest(place.levels, (level) => level[each.field]) ??
      templated() ??
      fromSettings(chi, place, each.setting) ??
      usual;
    if (number) ports.set(each.name, number);
  }
  if (!ports.has(open.secure ? 'secureclient' : 'tcp') || !(ports.has('http') || ports.has('https'))) {
    chi.inputs.reject(at(cluster), `host ${place.name} has no open port; turn on "secure" or "insecure"`);
  }
  return { secure: open.secure, ports };
}
