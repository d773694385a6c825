import type { StatefulSet } from '../../kube/kinds.ts';
import { controllerOf, type KubeObject, nameOf } from '../../kube/object.ts';
import type { Finding } from '../approval.ts';
import type { Live } from '../live.ts';
import { formatPath, type Notice } from '../notice.ts';
import type { Operator, Resource } from '../operator.ts';
import type { ResourceRecord } from '../record.ts';
import type { Desired } from '../render/render.ts';
import { fieldsOf } from '../render/tracker.ts';
import type { Sequence } from './step.ts';

/** What the objects of a resource are planned from. */
export interface Situation {
  operator: Operator;
  resource: Resource;
  record: ResourceRecord;
  desired: Desired;
  live: Live;
}

/** A plan as it is being put together. */
export class Draft {
  readonly situation: Situation;
  /** What pods need before they start. */
  readonly first: Sequence[] = [];
  readonly main: Sequence[] = [];
  readonly replacements: StatefulSet[] = [];
  readonly findings: Finding[] = [];
  readonly notices: Notice[] = [];
  /** Claims that a pod mounts and that are not in `live`. They may exist without our labels. */
  readonly unseenClaims: string[] = [];
  /** Claims that are already planned, which several pods may share. */
  readonly claims = new Set<string>();

  constructor(situation: Situation) {
    this.situation = situation;
  }

  wait(message: string): void {
    this.findings.push({ state: 'waiting', message });
  }

  stall(reason: string, message: string): void {
    this.findings.push({ state: 'stalled', reason, message });
  }

  /** Names the storage field that holds `value`, if just one does, so that a refusal points at the user's file. */
  refuse(value: unknown, message: string): void {
    const holders = [...fieldsOf(this.situation.desired.given)].filter(
      ([path, held]) => held === value && /storage|size|class|mode/i.test(String(path.at(-1))),
    );
    const path = holders.length === 1 && holders[0] ? formatPath(holders[0][0]) : 'spec';
    this.notices.push({ path, message, refused: true });
  }

  /** Whether the name of `object` is free or ours to write to. If not, it says why. */
  mayWrite(object: KubeObject): boolean {
    const { live } = this.situation;
    const found = live.find(object, object.metadata.name);
    if (found?.metadata.deletionTimestamp) this.wait(`${nameOf(found)} is being deleted`);
    else if (found && !live.isOurs(found)) {
      const owner = controllerOf(found);
      const whose = owner ? `belongs to ${owner.kind}/${owner.name}` : 'does not belong to this resource';
      this.stall('NameClash', `${nameOf(found)} exists and ${whose}; delete it, or choose another name`);
    } else return true;
    return false;
  }
}
