export const CHECKS = {
  fields: 'Ignored fields',
  rest: 'Rest',
  neighbours: 'Neighbours',
  refusals: 'Refusals',
  scaling: 'Scaling and storage',
  crashes: 'Crashes and stale reads',
  recovery: 'Recovery',
} as const;

export type CheckName = keyof typeof CHECKS;

/** A write by the operator, or one of its reads that failed. */
export interface Exchange {
  type: 'request';
  /** Milliseconds since the test began. */
  at: number;
  method: string;
  path: string;
  verb: 'read' | 'create' | 'update' | 'delete';
  /** As kubectl names it: `services/cache`. */
  object: string;
  subresource?: string;
  code: number;
  /** `refused` is the proxy's doing, and `failed` the API server's. */
  effect: 'changed' | 'none' | 'failed' | 'refused';
  /** The fields that changed, or the error. */
  details: string[];
  /** In evidence: how often it was made before the test's next action, if more than once. */
  times?: number;
}

/** What the test did to the operator or the cluster. */
export interface Action {
  type: 'action';
  at: number;
  text: string;
}

export type Entry = Exchange | Action;

export interface Finding {
  /** An object, a field path, or `operator`. */
  subject: string;
  message: string;
  details: string[];
  /** The part of the timeline that proves it. */
  evidence: Entry[];
}

export type Outcome =
  | { outcome: 'passed'; note?: string }
  | { outcome: 'failed'; findings: Finding[] }
  /** The test does not apply to this operator or resource. */
  | { outcome: 'skipped'; note: string }
  /** The test applies, and could not be carried out. */
  | { outcome: 'broken'; note: string };

export type TestResult = Outcome & {
  /** Such as `crashes/scale-up/write-2`. It begins with the check's name. */
  id: string;
  check: CheckName;
  tookMs: number;
  /** The shell command that runs this test alone. */
  repeat: string;
  timeline: Entry[];
};

export interface Report {
  /** The resource under test, as `Kind/name`. */
  resource: string;
  command: string[];
  seed: number;
  share: number;
  tookMs: number;
  tests: TestResult[];
}

export function verdictOn(findings: Finding[], note?: string): Outcome {
  return findings.length > 0 ? { outcome: 'failed', findings } : { outcome: 'passed', note };
}

/** 1 for findings. Without any, 0 only if something passed and nothing broke; otherwise 2. */
export function exitStatusOf({ tests }: Report): 0 | 1 | 2 {
  const outcomes = new Set(tests.map((test) => test.outcome));
  if (outcomes.has('failed')) return 1;
  return outcomes.has('passed') && !outcomes.has('broken') ? 0 : 2;
}
