/** An operator under test, as a shell command that finds its cluster in `KUBECONFIG`. */
export interface Contender {
  name: string;
  command: string;
}

/** What one run measured, by a name that ends in its unit. Lower is better. */
export type Figures = Record<string, number>;

/** The default export of each file in `cases/`, whose name is the case's. */
export interface Case {
  summary: string;
  /** What `--size` is when it is not given. The summary says what it counts. */
  size: number;
  /** Measures Keelson or a peer. It throws unless the work was really done. */
  measure(contender: Contender, size: number): Promise<Figures>;
  /** What no operator could beat, by name, measured in each run beside the contenders. */
  floors?: Record<string, (size: number) => Promise<Figures>>;
  /** Set where peers have nothing to compare. */
  keelsonOnly?: boolean;
  /** Set where it runs real containers, which takes root. */
  realNode?: boolean;
}

export async function loadCase(name: string): Promise<Case> {
  return (await import(`./cases/${name}.ts`)).default;
}

export function percentile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1] ?? Number.NaN;
}

export function median(values: number[]): number {
  return (
    (percentile(values, 0.5) -
      percentile(
        values.map((value) => -value),
        0.5,
      )) /
    2
  );
}
