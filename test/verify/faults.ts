import type { ExpectStatic } from 'vitest';
import { exitStatusOf } from '../../src/verify/result.ts';
import type { Fault } from './widget-operator.ts';
import { verifyWidgets } from './widgets.ts';

export type Planted = [fault: Fault, test: string, subject: string, message: RegExp];

export async function expectCaught(expect: ExpectStatic, [fault, id, subject, message]: Planted) {
  const report = await verifyWidgets(fault, {
    only: [id],
    ...(fault === 'trusts-cache' && { patienceMs: 10_000 }),
  });
  const finding = expect.objectContaining({ subject, message: expect.stringMatching(message) });
  expect(report.tests).toMatchObject([
    { id, outcome: 'failed', findings: expect.arrayContaining([finding]) },
  ]);
  expect(exitStatusOf(report)).toBe(1);
}
