/** A database, a function or a table, and the statement that creates it. */
export interface Definition {
  kind: 'database' | 'function' | 'table';
  /** Empty for a function. */
  database: string;
  /** Empty for a database. */
  name: string;
  engine: string;
  statement: string;
}

const WORD = /`((?:[^`\\]|\\.)*)`|'((?:[^'\\]|\\.)*)'|(\w+)/gs;

export function idOf({ kind, database, name }: Definition): string {
  return `${kind} ${[database, name].filter(Boolean).join('.')}`;
}

/** Whatever in a statement may name a table: `a.b`, `'a.b'`, the arguments `a, b`, and `'b'` in its own database. */
function mentions({ statement, database }: Definition): string[] {
  const words = [...statement.matchAll(WORD)].map(([, quoted, literal, bare]) => ({
    text: bare ?? (quoted ?? literal ?? '').replace(/\\(.)/gs, '$1'),
    literal: literal !== undefined,
  }));
  return words.flatMap(({ text, literal }, index) => [
    `table ${words[index - 1]?.text}.${text}`,
    ...(literal ? [`table ${text}`, `table ${database}.${text}`] : [`function ${text}`]),
  ]);
}

/** A materialized view starts to consume as soon as it exists, so those come last. */
function rank({ kind, engine }: Definition): number {
  return ['database', 'function', 'table'].indexOf(kind) + (engine === 'MaterializedView' ? 1 : 0);
}

/** `roots` and all that they depend on, each after its dependencies. */
export function inDependencyOrder(all: Definition[], roots = all): Definition[] {
  const byId = new Map(all.map((definition) => [idOf(definition), definition]));
  const visited = new Set<Definition>();
  const ordered: Definition[] = [];
  const visit = (definition: Definition | undefined): void => {
    if (!definition || visited.has(definition)) return;
    visited.add(definition);
    for (const id of [`database ${definition.database}`, ...mentions(definition)]) visit(byId.get(id));
    ordered.push(definition);
  };
  for (const root of roots.toSorted((a, b) => rank(a) - rank(b))) visit(root);
  return ordered;
}
