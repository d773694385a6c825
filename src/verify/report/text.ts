import type { Report } from '../result.ts';
import { counted, distinctFindings, formatProof, headline, summarize } from './summary.ts';

export type Paint = (style: 'red' | 'green' | 'yellow' | 'bold' | 'dim', text: string) => string;

const COLOURS = { passed: 'green', failed: 'red', 'not run': 'yellow', 'partly run': 'yellow' } as const;

/** Every piece of text goes through `paint` or `plain`, which is where a terminal is kept safe from it. */
export function toText(report: Report, paint: Paint, plain: (text: string) => string): string {
  const findings = distinctFindings(report).flatMap((finding, index) => {
    const [test, ...others] = finding.tests;
    return [
      `${paint('red', `${index + 1}. ${finding.subject}`)}: ${plain(finding.message)}`,
      paint('dim', `   ${test.id}${others.length > 0 ? ` and ${counted(others.length, 'more test')}` : ''}`),
      ...formatProof(finding, test.repeat).map((line) => `   ${plain(line)}`),
      '',
    ];
  });
  const notRun = report.tests.flatMap((test) =>
    test.outcome === 'skipped' || test.outcome === 'broken'
      ? [
          `${paint('yellow', test.outcome === 'broken' ? 'could not run' : 'not run')} ${plain(`${test.id}: ${test.note}`)}`,
        ]
      : [],
  );
  const table = summarize(report).map(({ title, verdict, passed, failed, notRun }) => {
    const counts = Object.entries({ passed, failed, 'not run': notRun }).filter(([, count]) => count > 0);
    const line = `${title.padEnd(25)}${paint(COLOURS[verdict], verdict.padEnd(12))}`;
    return (line + counts.map(([word, count]) => `${count} ${word}`).join(', ')).trimEnd();
  });
  const last = paint('bold', `${report.resource}: ${headline(report)}`);
  return `${[...findings, ...notRun, ...(notRun.length > 0 ? [''] : []), ...table, '', last].join('\n')}\n`;
}
