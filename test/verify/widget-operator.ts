// A small operator that knows nothing of the engine. It is correct, unless its argument names a fault to plant.
import { setTimeout as sleep } from 'node:timers/promises';
import { Cache } from '../../src/kube/cache.ts';
import { Client } from '../../src/kube/client.ts';
import { hasCode } from '../../src/kube/errors.ts';
import { defineKind, type Kind, kinds } from '../../src/kube/kinds.ts';
import { loadConnection } from '../../src/kube/kubeconfig.ts';

export type Fault =
  | 'none'
  | 'ignores-greeting'
  | 'exits-on-load-balancer'
  | 'rewrites-service'
  | 'rewrites-on-start'
  | 'logs-errors'
  | 'spins'
  | 'strips-metadata'
  | 'drops-class'
  | 'replaces-mutated-pods'
  | 'deletes-when-refused'
  | 'hides-refusals'
  | 'never-scales-down'
  | 'recreates-claims'
  | 'forgets-service'
  | 'trusts-cache'
  | 'waits-for-broken-pod';

const fault = process.argv[2] as Fault;
const Widget = defineKind('example.com/v1', 'Widget', 'widgets');
const client = new Client(await loadConnection({}), { fieldManager: 'widgets' });
let isFirstPass = true;

function child(widget: any, kind: Kind, name: string, content: object): any {
  const { namespace, uid } = widget.metadata;
  const owner = { apiVersion: Widget.apiVersion, kind: Widget.kind, name: widget.metadata.name, uid };
  const metadata = { namespace, name, ownerReferences: [owner] };
  return { apiVersion: kind.apiVersion, kind: kind.kind, metadata, ...content };
}

/** Resolves to whether it had to create the object. */
async function ensure(kind: Kind<any>, wanted: any, isCurrent: (live: any) => boolean) {
  const live = await client.get(kind, wanted.metadata);
  if (!live) return Boolean(await client.create(kind, wanted));
  if (isCurrent(live)) return false;
  await client.patch(kind, wanted.metadata, wanted).catch(async (error) => {
    if (fault === 'deletes-when-refused' && hasCode(error, 422)) await client.delete(kind, wanted.metadata);
    throw error;
  });
  return false;
}

async function reconcileConfig(widget: any) {
  const { replicas, greeting = '' } = widget.spec;
  const data = { replicas: String(replicas), greeting: fault === 'ignores-greeting' ? '' : greeting };
  const config = child(widget, kinds.ConfigMap, widget.metadata.name, { data });
  const isCurrent = (live: any) =>
    live.data.greeting === data.greeting && live.data.replicas === data.replicas;
  const created = await ensure(kinds.ConfigMap, config, isCurrent);
  if (fault === 'rewrites-on-start' && isFirstPass)
    await client.patch(kinds.ConfigMap, config.metadata, config);
  if (fault === 'strips-metadata' && isFirstPass) await client.update(kinds.ConfigMap, config);
  if (fault === 'trusts-cache' && created) await sleep(300);
  return created;
}

async function reconcileService(widget: any) {
  const type = widget.spec.serviceType;
  if (fault === 'exits-on-load-balancer' && type === 'LoadBalancer') process.exit(3);
  const service = child(widget, kinds.Service, widget.metadata.name, {
    spec: { type, ports: [{ port: 80 }] },
  });
  await ensure(kinds.Service, service, (live) => live.spec.type === type && fault !== 'rewrites-service');
  if (fault === 'drops-class' && isFirstPass) {
    await client.patch(kinds.Service, service.metadata, { spec: { loadBalancerClass: null } });
  }
}

async function reconcileClaim(widget: any, name: string, storage: string) {
  const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage } } };
  const claim = child(widget, kinds.Claim, name, { spec });
  const isCurrent = (live: any) => live.spec.resources.requests.storage === storage;
  const live = fault === 'recreates-claims' && (await client.get(kinds.Claim, claim.metadata));
  if (live && !isCurrent(live)) await client.delete(kinds.Claim, claim.metadata);
  else await ensure(kinds.Claim, claim, isCurrent);
}

const isReady = (pod: any) =>
  !pod.metadata.deletionTimestamp &&
  pod.status?.conditions?.some(({ type, status }: any) => type === 'Ready' && status === 'True');

/** Resolves to whether every pod is as it should be. */
async function reconcilePods(widget: any) {
  const { replicas, image, storage } = widget.spec;
  const pods = await client.list(kinds.Pod, { namespace: widget.metadata.namespace });
  if (fault === 'waits-for-broken-pod' && !pods.every(isReady)) return false;
  const names = Array.from({ length: replicas }, (_, index) => `${widget.metadata.name}-${index}`);
  const intent = JSON.stringify([image, Boolean(storage?.size)]);
  const isOutdated = ({ metadata, spec }: any) =>
    metadata.annotations.intent !== intent ||
    (fault === 'replaces-mutated-pods' && spec.containers[0].image !== image) ||
    (fault !== 'never-scales-down' && !names.includes(metadata.name));
  for (const { metadata } of pods.filter(isOutdated)) {
    if (!metadata.deletionTimestamp) await client.delete(kinds.Pod, metadata);
  }
  for (const name of names) {
    if (storage?.size) await reconcileClaim(widget, name, storage.size);
    if (pods.some(({ metadata }) => metadata.name === name)) continue;
    const volumes = storage?.size ? [{ name: 'data', persistentVolumeClaim: { claimName: name } }] : [];
    const pod = child(widget, kinds.Pod, name, { spec: { containers: [{ name: 'main', image }], volumes } });
    await client.create(kinds.Pod, { ...pod, metadata: { ...pod.metadata, annotations: { intent } } });
  }
  return pods.length >= replicas && pods.every((pod) => isReady(pod) && !isOutdated(pod));
}

async function reconcile(widget: any) {
  let phase: string;
  try {
    const created = await reconcileConfig(widget);
    if (created || fault !== 'forgets-service') await reconcileService(widget);
    phase = (await reconcilePods(widget)) ? 'Ready' : 'Progressing';
  } catch {
    phase = fault === 'hides-refusals' ? 'Ready' : 'Failed';
    setTimeout(wake, 250);
  }
  isFirstPass = false;
  const status = { phase, observedGeneration: widget.metadata.generation };
  if (widget.status?.phase === phase && widget.status.observedGeneration === status.observedGeneration)
    return;
  await client.patch(Widget, widget.metadata, { status }, { subresource: 'status' });
}

let queue = Promise.resolve();
let isQueued = false;

function wake() {
  if (isQueued) return;
  isQueued = true;
  queue = queue.then(async () => {
    isQueued = false;
    for (const { metadata } of widgets.list()) await reconcile(await client.get(Widget, metadata));
  });
}

const options = { signal: new AbortController().signal, onChange: wake };
const widgets = new Cache(client, Widget, options);
const configs = new Cache(client, kinds.ConfigMap, options);
new Cache(client, kinds.Pod, options);
new Cache(client, kinds.Service, {
  ...options,
  onChange(service) {
    const looksOrphaned = service?.metadata.ownerReferences && !configs.get(service.metadata);
    if (fault === 'trusts-cache' && looksOrphaned) void client.delete(kinds.Service, service.metadata);
    wake();
  },
});

if (fault === 'rewrites-service') setInterval(wake, 300);
if (fault === 'logs-errors') setInterval(() => console.error('ERROR cannot reach the pod'), 300);
if (fault === 'spins') {
  setInterval(() => {
    const before = process.cpuUsage();
    while (process.cpuUsage(before).user < 20_000);
  }, 40);
}
