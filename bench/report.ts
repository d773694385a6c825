import { type Figures, median } from './case.ts';

/** The figures of every run, by contender. */
export type Runs = Map<string, Figures[]>;

export interface Result {
  figure: string;
  contender: string;
  median: number;
  values: number[];
  /** Keelson's figure over this one's: the median of that ratio within each run. */
  keelsonRatio?: number;
}

export function summarize(runs: Runs): Result[] {
  const own = runs.get('keelson') ?? [];
  return Object.keys(own[0] ?? {}).flatMap((figure) =>
    [...runs].flatMap(([contender, figures]) => {
      const values = figures.flatMap((run) => run[figure] ?? []);
      if (!values.length) return [];
      const ratio = median(values.map((value, run) => Number(own[run]?.[figure]) / value));
      const keelsonRatio = contender !== 'keelson' && Number.isFinite(ratio) ? ratio : undefined;
      return [{ figure, contender, median: median(values), values, keelsonRatio }];
    }),
  );
}

const format = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 }).format;

export function table(results: Result[]): string {
  const rows = results.map(({ figure, contender, median, values, keelsonRatio }) => [
    figure,
    contender,
    format(median),
    `${format(Math.min(...values))} to ${format(Math.max(...values))}`,
    keelsonRatio === undefined ? '' : format(keelsonRatio),
  ]);
  const header = ['Figure', 'Of', 'Median', 'Range', 'Keelson over it'];
  const widths = header.map((title, column) =>
    Math.max(title.length, ...rows.map((row) => row[column]?.length ?? 0)),
  );
  return [header, widths.map((width) => '-'.repeat(width)), ...rows]
    .map((row) => `| ${row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(' | ')} |`)
    .join('\n');
}
