import { mkdirSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { Cache } from '../../kube/cache.ts';
import type { Address, Client } from '../../kube/client.ts';
import { type Claim, kinds } from '../../kube/kinds.ts';
import { type KubeObject, keyOf } from '../../kube/object.ts';
import { parseQuantity } from '../../kube/quantity.ts';
import { Passes } from './passes.ts';

function storageClass(name: string, expandable: boolean, isDefault: boolean): KubeObject {
  return {
    apiVersion: 'storage.k8s.io/v1',
    kind: 'StorageClass',
    metadata: { name, annotations: { 'storageclass.kubernetes.io/is-default-class': String(isDefault) } },
    provisioner: 'sandbox.keelson.dev/folder',
    allowVolumeExpansion: expandable,
  };
}

export const storageClasses = [storageClass('standard', true, true), storageClass('fixed', false, false)];

export interface StorageOptions {
  folder: string;
  /** All when absent. */
  namespaces?: string[];
  signal: AbortSignal;
}

/** Provisions, binds, grows and reclaims a volume for each claim whose class exists. A volume is a folder. */
export class Storage {
  readonly claims: Cache<Claim>;
  readonly #client: Client;
  readonly #folder: string;
  readonly #passes: Passes;
  readonly #failing = new Set<string>();

  constructor(client: Client, { folder, namespaces, signal }: StorageOptions) {
    this.#client = client;
    this.#folder = folder;
    this.#passes = new Passes(signal);
    this.claims = new Cache(client, kinds.Claim, {
      namespaces,
      signal,
      onChange: (now, before) => {
        if (now) this.#look(now.metadata);
        const volume = before?.metadata.uid !== now?.metadata.uid && before?.spec.volumeName;
        if (volume) void this.#passes.request(volume, () => this.#reclaim(volume));
      },
    });
  }

  /** The folder that holds a claim's data. Throws while the claim is not bound. */
  pathOf(address: Address): string {
    const claim = this.claims.get(address);
    if (!claim) throw new Error(`persistentvolumeclaim "${address.name}" not found`);
    if (claim.status?.phase !== 'Bound' || !claim.spec.volumeName) {
      throw new Error(`persistentvolumeclaim "${address.name}" is not bound`);
    }
    return join(this.#folder, claim.spec.volumeName);
  }

  /** Makes a claim's growth fail until the returned function is called. */
  failExpansion(address: Address): () => void {
    this.#failing.add(keyOf(address));
    return () => {
      this.#failing.delete(keyOf(address));
      this.#look(address);
    };
  }

  #look(address: Address): void {
    void this.#passes.request(keyOf(address), async () => {
      const claim = this.claims.get(address);
      if (!claim || claim.metadata.deletionTimestamp) return;
      await (claim.status?.phase === 'Bound' ? this.#grow(claim) : this.#bind(claim));
    });
  }

  async #bind(claim: Claim): Promise<void> {
    const { namespace, name, uid } = claim.metadata;
    const { storageClassName, accessModes, volumeName = `pvc-${uid}` } = claim.spec;
    const found =
      storageClassName && (await this.#client.get(kinds.StorageClass, { name: storageClassName }));
    if (!found) throw new Error(`storageclass "${storageClassName}" not found`);
    const capacity = { storage: claim.spec.resources?.requests?.storage };
    const path = join(this.#folder, volumeName);
    mkdirSync(path, { recursive: true });
    const anyNode = { matchExpressions: [{ key: 'kubernetes.io/hostname', operator: 'Exists' }] };
    await this.#client.apply(kinds.PersistentVolume, {
      apiVersion: 'v1',
      kind: 'PersistentVolume',
      metadata: { name: volumeName },
      spec: {
        storageClassName,
        accessModes,
        capacity,
        claimRef: { namespace, name, uid },
        persistentVolumeReclaimPolicy: found.reclaimPolicy,
        local: { path },
        nodeAffinity: { required: { nodeSelectorTerms: [anyNode] } },
      },
    });
    await this.#client.patch(kinds.Claim, claim.metadata, {
      metadata: { uid, annotations: { 'pv.kubernetes.io/bind-completed': 'yes' } },
      spec: { volumeName },
    });
    await this.#report(claim, { phase: 'Bound', accessModes, capacity });
  }

  async #grow(claim: Claim): Promise<void> {
    const storage = claim.spec.resources?.requests?.storage;
    const short = parseQuantity(storage) > parseQuantity(claim.status?.capacity?.storage);
    if (short && this.#failing.has(keyOf(claim.metadata))) {
      if (claim.status?.conditions?.length) return;
      const message = 'the storage system has no room for the new size';
      return this.#report(claim, {
        conditions: [
          { type: 'Resizing', status: 'True' },
          { type: 'ControllerResizeError', status: 'True', message },
        ],
        allocatedResourceStatuses: { storage: 'ControllerResizeInfeasible' },
      });
    }
    if (!short && !claim.status?.conditions?.length) return;
    const capacity = short ? { storage } : claim.status?.capacity;
    await this.#client.patch(
      kinds.PersistentVolume,
      { name: claim.spec.volumeName ?? '' },
      { spec: { capacity } },
    );
    await this.#report(claim, { capacity, conditions: null, allocatedResourceStatuses: null });
  }

  async #report({ metadata }: Claim, status: object): Promise<void> {
    const patch = { metadata: { uid: metadata.uid }, status };
    this.claims.put(await this.#client.patch(kinds.Claim, metadata, patch, { subresource: 'status' }));
    // The answer may carry a change by someone else, which the watch will now not report.
    this.#look(metadata);
  }

  async #reclaim(name: string): Promise<void> {
    const volume = await this.#client.get(kinds.PersistentVolume, { name });
    const spec = volume?.spec as { persistentVolumeReclaimPolicy: string } | undefined;
    if (spec?.persistentVolumeReclaimPolicy !== 'Delete') return;
    await rm(join(this.#folder, name), { recursive: true, force: true });
    await this.#client.delete(kinds.PersistentVolume, { name });
  }
}
