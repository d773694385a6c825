import {
  CHECKS,
  type CheckName,
  type Entry,
  type Exchange,
  type Finding,
  type Report,
  type TestResult,
} from '../result.ts';

export interface CheckSummary {
  check: CheckName;
  title: string;
  tests: TestResult[];
  passed: number;
  failed: number;
  notRun: number;
  verdict: 'passed' | 'failed' | 'not run' | 'partly run';
}

/** A finding, with every test that made it. Its details and evidence are those of the first. */
export interface Distinct extends Finding {
  tests: [TestResult, ...TestResult[]];
}

export function summarize(report: Report): CheckSummary[] {
  return (Object.keys(CHECKS) as CheckName[]).map((check) => {
    const tests = report.tests.filter((test) => test.check === check);
    const count = (wanted: TestResult['outcome']): number =>
      tests.filter(({ outcome }) => outcome === wanted).length;
    const [passed, failed] = [count('passed'), count('failed')];
    const notRun = tests.length - passed - failed;
    const verdict = failed ? 'failed' : !passed ? 'not run' : notRun ? 'partly run' : 'passed';
    return { check, title: CHECKS[check], tests, passed, failed, notRun, verdict };
  });
}

export function distinctFindings({ tests }: Report): Distinct[] {
  const distinct = new Map<string, Distinct>();
  for (const test of tests) {
    for (const finding of test.outcome === 'failed' ? test.findings : []) {
      const key = `${test.check} ${finding.subject} ${finding.message}`;
      const known = distinct.get(key);
      if (known) known.tests.push(test);
      else distinct.set(key, { ...finding, tests: [test] });
    }
  }
  return [...distinct.values()];
}

export function seconds(ms: number): string {
  return `${(ms / 1000).toFixed(1)} s`;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

export function headline(report: Report): string {
  const { tests, tookMs, share, seed } = report;
  const notRun = summarize(report).reduce((sum, check) => sum + check.notRun, 0);
  return [
    `${counted(distinctFindings(report).length, 'finding')} from ${counted(tests.length - notRun, 'test')} in ${seconds(tookMs)}`,
    notRun > 0 && `${notRun} not run`,
    share < 1 && `a share of ${share}, with seed ${seed}`,
  ]
    .filter(Boolean)
    .join('; ');
}

const EFFECT_NOTES = {
  changed: '',
  none: 'changed nothing',
  failed: 'failed',
  refused: 'refused by the proxy',
};

export function formatAnswer({ code, effect, times }: Exchange): string {
  return [code, EFFECT_NOTES[effect], times && `(${times} times)`].filter(Boolean).join(' ');
}

export function formatEntry(entry: Entry): string[] {
  const time = seconds(entry.at).padStart(7);
  if (entry.type === 'action') return [`${time}  * ${entry.text}`];
  const { method, object, subresource, details } = entry;
  const request = [method, subresource ? `${object}/${subresource}` : object, formatAnswer(entry)];
  return [`${time}  ${request.join(' ')}`, ...details.map((detail) => `${' '.repeat(11)}${detail}`)];
}

/** A finding as plain lines, after its subject and message. */
export function formatProof({ details, evidence }: Finding, repeat: string): string[] {
  return [...details, ...evidence.flatMap(formatEntry), `Repeat: ${repeat}`];
}
