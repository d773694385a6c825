import { expect, test } from 'vitest';
import { type Entry, exitStatusOf, type Outcome, type Report } from '../result.ts';
import { toHtml } from './html.ts';
import { toJunit } from './junit.ts';
import { toText } from './text.ts';

function reportOf(text: string, ...outcomes: Outcome['outcome'][]): Report {
  const request = {
    method: 'PUT',
    path: text,
    verb: 'update',
    object: text,
    code: 422,
    effect: 'refused',
  } as const;
  const timeline: Entry[] = [
    { type: 'action', at: 0, text },
    { type: 'request', at: 5, details: [text], ...request },
  ];
  const findings = [{ subject: text, message: text, details: [text], evidence: timeline }];
  const common = {
    id: text,
    check: 'rest',
    tookMs: 1,
    repeat: text,
    note: text,
    timeline,
    findings,
  } as const;
  const tests = outcomes.map((outcome) => ({ ...common, outcome }));
  return { resource: text, command: [text], seed: 1, share: 1, tookMs: 1, tests };
}

test.each([toHtml, toJunit])("users' text stays text in %o", (format) => {
  const page = (text: string) => format(reportOf(text, 'passed', 'failed', 'skipped', 'broken'));
  const escaped = '&#60;/pre&#62;&#34;&#39;&#38;\ufffd';
  expect(page('</pre>"\'&\x1b')).toBe(page('TEXT').replaceAll('TEXT', escaped));
});

test.each<[Outcome['outcome'][], number, string]>([
  [['passed'], 0, 'passed'],
  [['passed', 'skipped'], 0, 'partly run'],
  [['passed', 'broken'], 2, 'partly run'],
  [['skipped'], 2, 'not run'],
  [['failed', 'broken'], 1, 'failed'],
])('%j is exit status %i, and shown as %s', (outcomes, status, verdict) => {
  const report = reportOf('x', ...outcomes);
  expect(exitStatusOf(report)).toBe(status);
  expect(toText(report, (_, text) => text, String)).toMatch(new RegExp(`^Rest +${verdict} `, 'm'));
});
