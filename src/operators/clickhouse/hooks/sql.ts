/** Text that is safe to send as it is. Older servers have no query parameters, so values are quoted here. */
export class Sql {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

type Part = Sql | string | number | string[];

function quote(text: string, mark: string): string {
  return (
    mark +
    text.replace(/[\\'`]/g, (found) => (found === '\\' || found === mark ? `\\${found}` : found)) +
    mark
  );
}

function render(part: Part): string {
  if (part instanceof Sql) return part.text;
  if (Array.isArray(part)) return `(${part.map(render).join(', ')})`;
  return typeof part === 'number' ? `${part}` : quote(part, "'");
}

/** A statement in which each string is a literal, and each list of strings a tuple. */
export function sql(text: TemplateStringsArray, ...parts: Part[]): Sql {
  return new Sql(
    String.raw({ raw: text.map((each) => each.replace(/\s+/g, ' ')) }, ...parts.map(render)).trim(),
  );
}

/** The name of a database, or of a table in it. */
export function identifier(...names: string[]): Sql {
  return new Sql(names.map((name) => quote(name, '`')).join('.'));
}
