import { messageOf } from '../../kube/errors.ts';
import { isKind, kindId, kinds } from '../../kube/kinds.ts';
import { type Json, type KubeObject, nameOf } from '../../kube/object.ts';
import { actions } from '../annotations.ts';
import type { Finding } from '../approval.ts';
import { digest } from '../digest.ts';
import { inheritable } from '../metadata.ts';
import { formatNotice, formatPath, isWithin, type Notice } from '../notice.ts';
import type { Operator, Rendering } from '../operator.ts';
import { type ParsedSpec, parseSpec } from '../schema/parse.ts';
import { type FinishedWorkload, Finisher } from './finish.ts';
import { checkNames } from './names.ts';
import { Reading, type Setting } from './reading.ts';
import { Rejection } from './rejection.ts';
import { detach, fieldsOf, Tracker } from './tracker.ts';

/** What should exist for a resource, and what was learnt while rendering it. */
export interface Desired extends Omit<Rendering, 'workloads'> {
  workloads: FinishedWorkload[];
  /** The known fields that the user set. */
  given: unknown;
  /** The digest of the user's inputs, the member count aside. */
  inputs: string;
  memo: Record<string, Json>;
  notices: Notice[];
  findings: Finding[];
  warnings: string[];
  /** When a generated Secret is next due. */
  renewAt: number;
}

const MAX_MEMBERS = 5000;

/** Explained notices for fields that are set, and a plain one for each other field that nothing read. */
function noticesOf(parsed: ParsedSpec<unknown>, tracker: Tracker<unknown>, reading: Reading): Notice[] {
  const set = new Set(
    reading.notices.length > 0 ? [...fieldsOf(parsed.given)].map(([path]) => formatPath(path)) : [],
  );
  const explained = reading.notices.filter(({ path, refused }) => refused || set.has(path));
  const unread = tracker
    .unread(parsed.given)
    .filter((path) => !explained.some((notice) => isWithin(path, notice.path) || isWithin(notice.path, path)))
    .map((path) => ({ path, message: 'has no effect with the rest of this spec' }));
  const all = [...parsed.notices, ...explained, ...unread, ...reading.foreign, ...reading.missing];
  return [...new Map(all.map((notice) => [formatNotice(notice), notice])).values()];
}

function inputsDigest(operator: Operator, { resource }: Setting, given: unknown, reading: Reading): string {
  return digest([
    { ...(given as object), [operator.api.scale ?? '']: undefined },
    detach(inheritable(resource.metadata)),
    resource.metadata.annotations?.[actions.restart],
    detach(Object.fromEntries(reading.answers)),
  ]);
}

function check(operator: Operator, objects: KubeObject[], workloads: FinishedWorkload[]): void {
  const declared = new Set(operator.produces.map(kindId));
  const all = [...objects, ...workloads.map(({ object }) => object)];
  const stray = all.find((object) => !declared.has(kindId(object)));
  if (stray) throw new Error(`${nameOf(stray)} is of a kind that is not among the operator's "produces"`);
  const size = ({ object }: FinishedWorkload): number =>
    (isKind(object, kinds.StatefulSet) && object.spec.replicas) || 1;
  const members = workloads.reduce((sum, workload) => sum + size(workload), 0);
  if (members > MAX_MEMBERS)
    throw new Rejection('InvalidSpec', `spec: asks for ${members} members; the limit is ${MAX_MEMBERS}`);
  const claims = new Map(
    workloads.flatMap((workload) => workload.claims.map((claim) => [claim.metadata.name, claim])),
  );
  checkNames([...all, ...claims.values()]);
}

function renderOnce(
  operator: Operator,
  setting: Setting,
  parsed: ParsedSpec<unknown>,
  tracker: Tracker<unknown>,
  reading: Reading,
): Desired {
  const rendering = operator.render({ ...setting.resource, spec: tracker.spec }, reading);
  const finisher = new Finisher(operator, setting.resource);
  const objects = [...reading.secrets.values(), ...rendering.objects].map((object) =>
    finisher.object(object),
  );
  const workloads = (rendering.workloads ?? []).map((workload) =>
    finisher.workload(workload, (entry, reason) => reading.ignore([entry], reason)),
  );
  const settings = detach(rendering.settings);
  check(operator, objects, workloads);
  return {
    ...rendering,
    objects,
    workloads,
    settings,
    given: parsed.given,
    inputs: inputsDigest(operator, setting, parsed.given, reading),
    memo: reading.memo,
    notices: noticesOf(parsed, tracker, reading),
    findings: reading.findings,
    warnings: [...reading.warnings],
    renewAt: reading.renewAt,
  };
}

/** Renders a resource, fetching what it refers to on the way. Throws a `Rejection` if it cannot be rendered. */
export async function render(operator: Operator, setting: Setting): Promise<Desired> {
  const parsed = parseSpec(operator.api.spec, setting.resource.spec);
  const awaited = new Map<string, unknown>();
  for (;;) {
    const tracker = new Tracker(parsed.spec);
    const reading = new Reading(setting, tracker, awaited);
    let result: Desired | Rejection;
    try {
      result = renderOnce(operator, setting, parsed, tracker, reading);
    } catch (cause) {
      const failure = `the operator could not render this resource: ${messageOf(cause)}`;
      result = cause instanceof Rejection ? cause : new Rejection('RenderFailed', failure, { cause });
    }
    if (reading.pending) await reading.pending;
    else if (setting.sources.complete && reading.missing.length > 0) {
      throw new Rejection('MissingInput', [...new Set(reading.missing.map(formatNotice))].join('; '));
    } else if (result instanceof Rejection) throw result;
    else return result;
  }
}
