import type { Report, TestResult } from '../result.ts';
import { type Markup, markup } from './markup.ts';
import { type CheckSummary, formatProof, summarize } from './summary.ts';

export function toJunit(report: Report): string {
  return markup`<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="keelson verify ${report.resource}" time="${report.tookMs / 1000}">
${summarize(report).map(suite)}</testsuites>
`.text;
}

function suite({ title, tests, failed, notRun }: CheckSummary): Markup {
  const errors = tests.filter(({ outcome }) => outcome === 'broken').length;
  return markup`  <testsuite name="${title}" tests="${tests.length}" failures="${failed}" errors="${errors}" skipped="${notRun - errors}">
${tests.map(testCase)}  </testsuite>
`;
}

function testCase(test: TestResult): Markup {
  return markup`    <testcase classname="${test.check}" name="${test.id}" time="${test.tookMs / 1000}">${outcome(test)}</testcase>
`;
}

function outcome(test: TestResult): Markup | undefined {
  switch (test.outcome) {
    case 'passed':
      return undefined;
    case 'skipped':
      return markup`<skipped message="${test.note}"/>`;
    case 'broken':
      return markup`<error message="${test.note}"/>`;
    case 'failed': {
      const titles = test.findings.map(({ subject, message }) => `${subject}: ${message}`);
      const proofs = test.findings.flatMap((finding, index) => [
        titles[index],
        ...formatProof(finding, test.repeat),
        '',
      ]);
      return markup`<failure message="${titles.join(' ')}">${proofs.join('\n')}</failure>`;
    }
  }
}
