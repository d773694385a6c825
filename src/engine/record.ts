import type { Json, Labels } from '../kube/object.ts';
import type { Resource } from './operator.ts';
import { Rejection } from './render/rejection.ts';

export const RECORD_VERSION = 1;

/** What cannot be derived from the cluster. It lives in `status.record`, and is written before it is needed. */
export interface ResourceRecord {
  version: number;
  /** The digest of the user's inputs when `templates` was last brought up to date. */
  inputs?: string;
  /** By workload, as `Kind/name`. Where the two differ, the template in use is pinned. */
  templates?: Record<string, TemplateEntry>;
  /** By StatefulSet: from just before its deletion until its successor exists. */
  replacing?: Record<string, Replacement>;
  /** By member: those that have joined, and those whose removal is not finished. */
  roster?: Record<string, RosterEntry>;
  /** What `render` asked to remember. */
  memo?: Record<string, Json>;
  /** The switchover under way, and who led each group when it was asked for. */
  switchover?: { request: string; from: Record<string, string> };
}

export interface TemplateEntry {
  /** The revision that rendering gave. */
  rendered: string;
  /** The revision in use, which is empty for an adopted template. */
  inUse: string;
}

export interface Replacement {
  /** Of the set that is replaced. */
  uid?: string;
  /** The proven successor, as JSON. */
  successor: string;
}

export interface RosterEntry {
  labels: Labels;
  /** The digest of the storage on which it joined. */
  storage?: string;
  /** The name of its pod, where that was adopted under another name. */
  pod?: string;
  /** It is drained for good. These claims, by UID, go with it. */
  removal?: { claims: string[] };
}

export function recordOf(resource: Resource): ResourceRecord {
  const record = (resource.status?.record as ResourceRecord | undefined) ?? { version: RECORD_VERSION };
  if (record.version > RECORD_VERSION) {
    throw new Rejection(
      'NewerRecord',
      `status.record has version ${record.version}, which a later release wrote; run that release`,
    );
  }
  return record;
}
