import { nameOf } from '../../kube/object.ts';
import type { Step } from './step.ts';

const DELETIONS = {
  restart: 'restart',
  failed: 'recreate',
  remove: 'remove',
  replace: 'replace',
  prune: 'delete',
};
const HOOKS = { join: 'join', handOver: 'hand over from', drain: 'drain', forget: 'forget' };

/** A step as the words that follow "could not". */
export function describe(step: Step): string {
  switch (step.do) {
    case 'apply':
      return `${step.why} ${nameOf(step.object)}`;
    case 'create':
      return `create ${nameOf(step.object)}`;
    case 'prove':
      return `replace ${nameOf(step.object)}, which stays as it is`;
    case 'patch':
      return `change ${nameOf(step.live)} (${step.why})`;
    case 'delete':
      return `${DELETIONS[step.why]} ${nameOf(step.live)}`;
    case 'hook':
      return `${HOOKS[step.hook]} ${step.member.name}`;
    case 'confirm':
      return 'read the resource and its pods';
    case 'record':
      return 'write the status';
  }
}
