import { stripVTControlCharacters, styleText } from 'node:util';

export type Style = 'red' | 'green' | 'yellow' | 'cyan' | 'bold' | 'dim';

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';

/** Styles text for a terminal that has colours, and leaves it plain for a pipe or under NO_COLOR. */
export function paint(style: Style, text: string, stream: NodeJS.WriteStream = process.stdout): string {
  return stream.isTTY && stream.hasColors() ? styleText(style, text, { validateStream: false }) : text;
}

/** Text from a cluster or a file, without the control characters that could drive a terminal. */
export function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]/gu, '\ufffd');
}

/** Writes a line to standard error. */
export function complain(level: 'error' | 'warning' | 'notice', message: string): void {
  const label = paint(level === 'error' ? 'red' : 'yellow', `${level}:`, process.stderr);
  process.stderr.write(`${label} ${printable(message)}\n`);
}

export function printJson(value: unknown): void {
  process.stdout.write(`${JSON.stringify(value, null, 2)}\n`);
}

/** Shows on standard error what `work` reports: as a spinner on a terminal, or else a line for each change. */
export async function withProgress<T>(work: (report: (message: string) => void) => Promise<T>): Promise<T> {
  const { stderr } = process;
  let current = '';
  let frame = 0;
  const draw = (): void => {
    const line = `${SPINNER[frame++ % SPINNER.length]} ${current.replace(/\s+/g, ' ')}`;
    if (current) stderr.write(`\r${line.slice(0, (stderr.columns || 80) - 1)}\x1b[K`);
  };
  const timer = stderr.isTTY ? setInterval(draw, 100) : undefined;
  try {
    return await work((message) => {
      if (!timer && printable(message) !== current) stderr.write(`${printable(message)}\n`);
      current = printable(message);
    });
  } finally {
    clearInterval(timer);
    if (frame > 0) stderr.write('\r\x1b[K');
  }
}

/** Replaces what the terminal shows with as much of `text` as fits. */
export function redraw(text: string): void {
  const { rows, columns } = process.stdout;
  let room = (rows || 24) - 2;
  const lines = text.trimEnd().split('\n');
  const shown = lines.filter((line) => {
    room -= Math.ceil(stripVTControlCharacters(line).length / (columns || 80)) || 1;
    return room >= 0;
  });
  const rest =
    shown.length < lines.length ? [paint('dim', `… and ${lines.length - shown.length} more lines`)] : [];
  process.stdout.write(`\x1b[H${[...shown, ...rest].map((line) => `${line}\x1b[K\n`).join('')}\x1b[J`);
}
