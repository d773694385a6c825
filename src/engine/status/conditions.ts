import type { Condition } from '../../kube/object.ts';
import type { Finding } from '../approval.ts';
import { formatNotice, type Notice } from '../notice.ts';
import type { Resource, Summary } from '../operator.ts';

/** What a pass found, in order of importance. */
export interface Report {
  findings: Finding[];
  notices: Notice[];
  paused?: boolean;
  remark?: string;
}

export interface Verdict {
  state: Summary<unknown, unknown>['state'];
  reason: string;
  message: string;
}

const LONGEST_MESSAGE = 16_000;
const ENGINE_TYPES = new Set(['Ready', 'Reconciling', 'Stalled', 'SpecHonored']);

function listed(messages: string[], most: number): string {
  const distinct = [...new Set(messages)];
  let length = 0;
  const shown = distinct.slice(0, most).filter((message, index) => {
    length += message.length;
    return index === 0 || length < LONGEST_MESSAGE;
  });
  const rest = distinct.length - shown.length;
  return `${shown.join('; ').slice(0, LONGEST_MESSAGE)}${rest > 0 ? ` (and ${rest} more)` : ''}`;
}

export function verdictOf({ findings, notices, paused, remark }: Report): Verdict {
  const refusals = notices
    .filter(({ refused }) => refused)
    .map((notice) => ({ reason: 'ChangeRefused', message: formatNotice(notice) }));
  const stalls = [...findings.filter((finding) => finding.state === 'stalled'), ...refusals];
  if (paused)
    return {
      state: 'paused',
      reason: 'Paused',
      message: 'nothing is changed or checked until it is resumed',
    };
  if (stalls[0])
    return {
      state: 'stalled',
      reason: stalls[0].reason,
      message: listed(
        stalls.map(({ message }) => message),
        3,
      ),
    };
  if (findings[0]) return { state: 'reconciling', reason: 'Progressing', message: findings[0].message };
  return { state: 'ready', reason: 'Ready', message: remark ?? 'everything is rolled out and serving' };
}

function specHonored({ findings, notices }: Report): Condition {
  const refusals = findings.flatMap((finding) =>
    finding.state === 'stalled' && (finding.refusal || finding.approval) ? [finding] : [],
  );
  const messages = [...refusals.map(({ message }) => message), ...notices.map(formatNotice)];
  if (messages.length === 0)
    return { type: 'SpecHonored', status: 'True', reason: 'Honored', message: 'every field takes effect' };
  const reason =
    refusals[0]?.reason ?? (notices.some(({ refused }) => refused) ? 'ChangeRefused' : 'FieldsIgnored');
  return { type: 'SpecHonored', status: 'False', reason, message: listed(messages, messages.length) };
}

/** The engine's four conditions, then `own` if the operator gives any, or else those that others set. */
export function conditionsOf(
  resource: Resource,
  report: Report,
  own: Condition[] | undefined,
  now: number,
): Condition[] {
  const { state, reason, message } = verdictOf(report);
  const before = resource.status?.conditions ?? [];
  const flag = (type: string, on: boolean): Condition =>
    on
      ? { type, status: 'True', reason, message }
      : { type, status: 'False', reason: `Not${type}`, message: '' };
  const ready = { ready: 'True', paused: 'Unknown', reconciling: 'False', stalled: 'False' }[state];
  const ours = [
    { type: 'Ready', status: ready, reason, message },
    flag('Reconciling', state === 'reconciling'),
    flag('Stalled', state === 'stalled'),
    specHonored(report),
  ].map((condition) => ({ ...condition, observedGeneration: resource.metadata.generation }));

  const time = new Date(now).toISOString().replace(/\.\d+/, '');
  return [...ours, ...(own ?? before).filter(({ type }) => !ENGINE_TYPES.has(type))].map((condition) => {
    const same = before.find(({ type, status }) => type === condition.type && status === condition.status);
    return { ...condition, lastTransitionTime: same?.lastTransitionTime ?? time };
  });
}
