import type { Address } from '../../kube/client.ts';
import type { DataObject, Kind } from '../../kube/kinds.ts';
import type { KubeObject } from '../../kube/object.ts';

/** Where a rendering's inputs come from: the watch caches, one-off reads, or files. */
export interface Sources {
  /** False when there is no cluster, so that a missing reference is only a notice. */
  complete: boolean;
  /** A Secret or a ConfigMap. */
  data(kind: Kind<DataObject>, address: Address): DataObject | undefined | Promise<DataObject | undefined>;
  /** With a name, at most that one object. With neither name nor namespace, all. */
  read<T extends KubeObject>(kind: Kind<T>, namespace: string | undefined, name?: string): T[] | Promise<T[]>;
  serves(kind: Kind): boolean | undefined | Promise<boolean>;
}
