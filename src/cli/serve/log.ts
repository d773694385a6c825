import { type Logger, pino } from 'pino';
import { paint, printable, type Style } from '../terminal.ts';

const STYLES: Record<string, Style> = { error: 'red', warn: 'yellow', info: 'green' };

function asText(line: string): string {
  const { level, time, msg, ...fields } = JSON.parse(line);
  const details = Object.entries(fields).map(
    ([key, value]) => `${key}=${typeof value === 'string' ? value : JSON.stringify(value)}`,
  );
  const dim = (text: string): string => paint('dim', printable(text), process.stderr);
  const label = paint(STYLES[level] ?? 'dim', level.padEnd(5), process.stderr);
  return `${dim(time.slice(11, 19))} ${label} ${printable(msg ?? '')} ${dim(details.join(' '))}\n`;
}

/** Logs to standard error. */
export function createLog(level: string, format: 'json' | 'text'): Logger {
  return pino(
    {
      level,
      base: null,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
    },
    { write: (line) => process.stderr.write(format === 'json' ? line : asText(line)) },
  );
}
