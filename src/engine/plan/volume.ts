import { isDeepStrictEqual } from 'node:util';
import type { Claim } from '../../kube/kinds.ts';
import { nameOf } from '../../kube/object.ts';
import { missingApproval } from '../approval.ts';
import { type ClaimTemplate, capacityOf, isBound, sizeOf } from './claim.ts';
import type { Draft } from './draft.ts';

/** One volume of a workload: what is rendered, and what the cluster has for it. */
export interface Volume {
  /** How messages and approvals name it. */
  label: string;
  wanted: ClaimTemplate;
  /** The names of all live claims or templates that may be a build of it, without any member's suffix. */
  builds: string[];
  /** What a build was last asked to be, and its claims. */
  stateOf(build: string): { asked: ClaimTemplate | undefined; claims: Claim[] };
  /** Whether a member on an empty claim would get its data back. */
  rebuildable: boolean;
}

interface Conflict {
  /** As the user wrote it. */
  value: unknown;
  change: string;
}

function conflictWith(
  wanted: ClaimTemplate,
  asked: ClaimTemplate | undefined,
  claim: Claim,
): Conflict | undefined {
  const { storageClassName, accessModes, volumeMode = 'Filesystem', resources } = wanted.spec;
  if (asked && sizeOf(wanted) < sizeOf(asked) && sizeOf(wanted) < capacityOf(claim)) {
    const value = resources?.requests?.storage;
    return { value, change: `shrink from ${asked.spec.resources?.requests?.storage} to ${value}` };
  }
  const fixed = { storageClassName, accessModes, volumeMode };
  for (const [field, value] of Object.entries(fixed) as [keyof typeof fixed, unknown][]) {
    const has = claim.spec[field];
    // A claim that was made otherwise than it was asked for, as by a default class, is no change of the user's.
    const changed = value !== undefined && !isDeepStrictEqual(value, asked?.spec[field]);
    if (changed && !isDeepStrictEqual(value, has))
      return { value, change: `change its ${field} from ${has} to ${value}` };
  }
  return undefined;
}

/** A rebuilt volume has new claims, which are told from the old ones by a suffix: `data`, `data-r1`, `data-r2`. */
function buildName(name: string, build: number): string {
  return build === 0 ? name : `${name}-r${build}`;
}

function latestBuild({ wanted, builds }: Volume): number {
  const prefix = `${wanted.metadata.name}-r`;
  const numbers = builds
    .filter((name) => name.startsWith(prefix))
    .map((name) => Number(name.slice(prefix.length)));
  return Math.max(0, ...numbers.filter(Number.isInteger));
}

/** What a volume's claims are to be now: as rendered, as they are if that is refused, or a new build. */
export function resolveVolume(draft: Draft, volume: Volume): ClaimTemplate {
  const { wanted, label } = volume;
  const build = latestBuild(volume);
  const named = (number: number): ClaimTemplate => ({
    ...wanted,
    metadata: { ...wanted.metadata, name: buildName(wanted.metadata.name, number) },
  });
  const { asked, claims } = volume.stateOf(named(build).metadata.name);
  const conflicts = claims.flatMap((claim) => {
    const conflict = conflictWith(wanted, asked, claim);
    return conflict ? [{ ...conflict, claim }] : [];
  });
  const conflict = conflicts.find(({ claim }) => isBound(claim));
  if (!conflict) {
    for (const { claim, change } of conflicts) {
      draft.stall(
        'ClaimUnbound',
        `${nameOf(claim)} cannot ${change}; it was never bound, so delete it and its pod`,
      );
    }
    return named(build);
  }

  const problem = `volume ${label} cannot ${conflict.change} in place`;
  if (volume.rebuildable) {
    const risk = `Volume ${label} cannot ${conflict.change} in place. Its members can be rebuilt one at a time on new claims, from their peers' data; the old claims are kept`;
    const missing = missingApproval(draft.situation.resource, `rebuild ${label}`, risk);
    if (!missing) return named(build + 1);
    draft.findings.push(missing);
  }
  const remedy = volume.rebuildable ? 'approve the rebuild' : 'copy the data to a new resource';
  draft.refuse(conflict.value, `${problem}; restore the old value, or ${remedy}`);
  return { ...named(build), spec: (asked ?? conflict.claim).spec };
}
