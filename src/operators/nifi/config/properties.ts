/** Entries of a Java properties file. Keys and values are in the file's own syntax, escapes included. */
export type Properties = Map<string, string>;

const ENTRY = /^((?:\\.|[^\\=:\s])+)[ \t\f]*[=:]?[ \t\f]*(.*)$/s;

function continues(line: string): boolean {
  let backslashes = 0;
  while (line.at(-1 - backslashes) === '\\') backslashes++;
  return backslashes % 2 === 1;
}

function* logicalLines(text: string): Generator<string> {
  let pending = '';
  for (const line of [...text.split(/\r\n?|\n/), ''].map((each) => each.trimStart())) {
    if (!pending && /^[#!]/.test(line)) continue;
    if (continues(line)) pending += line.slice(0, -1);
    else {
      yield pending + line;
      pending = '';
    }
  }
}

/** Reads what a user wrote, as Java would. Space after a value is dropped, unless it is escaped. */
export function parseProperties(text: string): Properties {
  const properties: Properties = new Map();
  for (const line of logicalLines(text)) {
    const [, key, value = ''] = ENTRY.exec(line) ?? [];
    if (key) properties.set(key, continues(value.trimEnd()) ? value : value.trimEnd());
  }
  return properties;
}

function unicodeEscape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** Entries whose values are plain text. Those that are undefined are left out. */
export function literalProperties(values: Record<string, string | number | boolean | undefined>): Properties {
  const entries = Object.entries(values).filter(([, value]) => value !== undefined);
  return new Map(entries.map(([key, value]) => [key, String(value).replace(/\\|^ |[^ -~]/g, unicodeEscape)]));
}

/** Java reads the file as Latin-1, so anything beyond ASCII is escaped. */
export function formatProperties(properties: Properties): string {
  const ascii = (text: string): string =>
    text.replace(/\\\\|\\?([\u007f-\uffff])/g, (whole, beyond) => (beyond ? unicodeEscape(beyond) : whole));
  const lines = [...properties].map(([key, value]) => ascii(`${key}=${value}\n`));
  return lines.sort().join('');
}
