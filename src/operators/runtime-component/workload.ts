import { type Claim, type k8s, kinds, type Labels, parseQuantity, type Workload } from '../../index.ts';
import type { Account } from './account.ts';
import { APP_CONTAINER, type Component, headOf } from './component.ts';
import { spreadPlacement } from './placement.ts';
import { applicationOf, podSettingsOf } from './pod.ts';
import { headlessName, mainPortOf } from './services.ts';
import { managesTls, type Tls } from './tls.ts';

const CERTIFICATE_VOLUME = 'svc-certificate';
const DEFAULT_TLS_DIR = '/etc/x509/certs';
const STORAGE = 'spec.statefulSet.storage';

type ClaimTemplate = Pick<Claim, 'metadata' | 'spec'>;

function claimTemplateOf({ spec, inputs }: Component): ClaimTemplate | undefined {
  const storage = spec.statefulSet?.storage;
  if (!storage) return undefined;
  if (storage.volumeClaimTemplate) {
    for (const key of ['size', 'className']) inputs.ignore([storage, key], 'volumeClaimTemplate is set');
    const { metadata, spec = {}, apiVersion: _version, kind: _kind } = storage.volumeClaimTemplate;
    const { name = 'pvc', labels, annotations } = metadata ?? {};
    return { metadata: { name, labels, annotations }, spec };
  }
  if (!storage.size || !(parseQuantity(storage.size) > 0)) {
    return inputs.reject(`${STORAGE}.size`, 'give a size such as 10Gi, or a volumeClaimTemplate');
  }
  return {
    metadata: { name: 'pvc' },
    spec: {
      accessModes: ['ReadWriteOnce'],
      storageClassName: storage.className,
      resources: { requests: { storage: storage.size } },
    },
  };
}

function storageMounts({ spec, inputs }: Component, claim: ClaimTemplate | undefined): k8s.V1VolumeMount[] {
  if (!claim) return [];
  const { name } = claim.metadata;
  const mountPath = spec.statefulSet?.storage?.mountPath;
  const mounted = spec.volumeMounts?.find((mount) => mount.name === name);
  if (mounted && mounted.mountPath !== mountPath) {
    inputs.ignore(`${STORAGE}.mountPath`, `spec.volumeMounts mounts the volume at ${mounted.mountPath}`);
  }
  return mountPath && !mounted ? [{ name, mountPath }] : [];
}

function podSpecOf(component: Component, account: Account, tls?: Tls, claim?: ClaimTemplate): k8s.V1PodSpec {
  const { spec } = component;
  const { targetPort } = mainPortOf(spec);
  const env = [...(spec.env ?? [])];
  const volumes = [...(spec.volumes ?? [])];
  const volumeMounts = [...(spec.volumeMounts ?? [])];
  if (tls) {
    const directory = env.findLast(({ name }) => name === 'TLS_DIR');
    if (!directory) env.push({ name: 'TLS_DIR', value: DEFAULT_TLS_DIR });
    volumes.push({ name: CERTIFICATE_VOLUME, secret: { secretName: tls.secretName } });
    volumeMounts.push({
      name: CERTIFICATE_VOLUME,
      mountPath: directory?.value || DEFAULT_TLS_DIR,
      readOnly: true,
    });
  }
  const application = {
    name: APP_CONTAINER,
    ...applicationOf(component, managesTls(component) ? 'HTTPS' : 'HTTP'),
    ports: [
      { name: spec.service?.portName || `${targetPort}-tcp`, containerPort: targetPort, protocol: 'TCP' },
    ],
    env,
    volumeMounts: [...volumeMounts, ...storageMounts(component, claim)],
  };
  return {
    ...podSettingsOf(component, account),
    ...spreadPlacement(component),
    automountServiceAccountToken: spec.serviceAccount?.mountToken ?? true,
    containers: [application, ...(spec.sidecarContainers ?? [])],
    volumes,
  };
}

export function workloadOf(component: Component, account: Account, tls: Tls | undefined): Workload {
  const { spec, inputs, selector, labels, copied } = component;
  const { statefulSet } = spec;
  if (statefulSet) inputs.ignore('spec.deployment', 'spec.statefulSet is set');
  if (spec.autoscaling) inputs.ignore('spec.replicas', 'spec.autoscaling decides the number of pods');
  const annotations: Labels | undefined = (statefulSet ?? spec.deployment)?.annotations;
  const claim = claimTemplateOf(component);
  const common = {
    replicas: spec.autoscaling ? undefined : spec.replicas,
    selector: { matchLabels: selector },
    template: {
      metadata: { labels, annotations },
      spec: podSpecOf(component, account, tls, claim),
    },
  };
  const object = statefulSet
    ? {
        ...headOf(component, kinds.StatefulSet, { annotations }),
        spec: {
          ...common,
          serviceName: headlessName(component),
          updateStrategy: { type: 'RollingUpdate', ...statefulSet.updateStrategy },
          volumeClaimTemplates: claim && [claim],
        },
      }
    : {
        ...headOf(component, kinds.Deployment, { annotations }),
        spec: { ...common, strategy: { type: 'RollingUpdate', ...spec.deployment?.updateStrategy } },
      };
  // A pod takes its account's pull secrets when it is created, and most servers read a certificate once.
  const restartOn = [account.pullSecrets, tls?.data?.fingerprint() ?? null];
  return { object, restartOn, incidental: copied };
}
