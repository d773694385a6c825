// Writes docs/reference/ from the operators' schemas. With --check, only tells whether it is current.
import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { writeFiles } from '../src/cli/folder.ts';
import type { Api } from '../src/engine/operator.ts';
import { type JsonSchema, jsonSchemaOf } from '../src/engine/schema/json-schema.ts';
import { operators } from '../src/operators/index.ts';

const FOLDER = 'docs/reference';
const GENERATED = '<!-- Generated from the schemas by `npm run docs`. -->';

const code = (text: unknown): string => `\`${text}\``;
const grouped = (type: string): string => (type.includes(' or ') ? `(${type})` : type);
const fileOf = ({ kind }: Api): string => `${kind.toLowerCase()}.md`;

function table(headings: string[], rows: string[][]): string {
  const cell = (text: string): string =>
    text
      .replace(/`[^`]*`|</g, (part) => (part === '<' ? '&lt;' : part))
      .replaceAll('|', '\\|')
      .replaceAll('\n', ' ');
  return [headings, headings.map(() => '---'), ...rows]
    .map((row) => `| ${row.map(cell).join(' | ')} |`)
    .join('\n');
}

function rangeOf({ minimum, maximum }: JsonSchema): string {
  const [least, most] = [minimum, maximum].map((end) =>
    Math.abs(end ?? Infinity) < Number.MAX_SAFE_INTEGER ? end : undefined,
  );
  if (least === undefined) return most === undefined ? '' : `, at most ${most}`;
  return most === undefined ? `, at least ${least}` : `, ${least} to ${most}`;
}

/** Each object gets one section, under the first path at which it is met, and is linked to from the others. */
function pageOf(api: Api): string {
  const sections = new Map<string, { path: string; schema: JsonSchema; others: string[] }>();

  function typeOf(schema: JsonSchema, path: string): string {
    const { type, properties, items, additionalProperties: values, coreTypes } = schema;
    const choices = schema.anyOf ?? schema.oneOf;
    if (coreTypes) return `Kubernetes ${coreTypes.map(code).join(' and ')}`;
    if (schema.enum) return schema.enum.map((value) => code(value === '' ? '""' : value)).join(', ');
    if (choices) return [...new Set(choices.map((choice) => typeOf(choice, path)))].join(' or ');
    if (items) return `list of ${grouped(typeOf(items, `${path}[]`))}`;
    if (properties && Object.keys(properties).length > 0) {
      const key = JSON.stringify([properties, schema.required]);
      const section = sections.get(key) ?? { path, schema, others: [] };
      if (path !== section.path) section.others.push(path);
      sections.set(key, section);
      return `[object](#${section.path.toLowerCase().replace(/[^\w-]/g, '')})`;
    }
    if (typeof values === 'object') return `map of ${grouped(typeOf(values, `${path}.*`))}`;
    return `${type ?? 'any'}${rangeOf(schema)}`;
  }

  typeOf(jsonSchemaOf(api.spec), 'spec');
  const versions = apis
    .filter((each) => each.api.kind === api.kind)
    .flatMap(({ api: { group, versions } }) => versions.map((version) => code(`${group}/${version}`)));
  const names = [api.plural, ...(api.shortNames ?? [])].map(code);
  const tables = new Map<string, string>();
  for (const { path, schema } of sections.values()) {
    const rows = Object.entries(schema.properties ?? {}).map(([name, field]) => {
      const preset =
        field.default === undefined || field.properties ? '' : code(JSON.stringify(field.default));
      return [
        code(name),
        typeOf(field, `${path}.${name}`),
        schema.required?.includes(name) ? 'required' : preset,
        field.description ?? '',
      ];
    });
    tables.set(path, table(['Field', 'Type', 'Default', 'Meaning'], rows));
  }
  const parts = [
    GENERATED,
    `# ${api.kind}`,
    api.description,
    `API: ${versions.join(', ')}. Names: ${names.join(', ')}.`,
  ];
  for (const { path, others } of [...sections.values()].sort((a, b) => (a.path < b.path ? -1 : 1))) {
    const also = others.length > 0 ? [`Also for ${others.map(code).join(', ')}.`] : [];
    parts.push(`## ${code(path)}`, ...also, String(tables.get(path)));
  }
  return `${parts.join('\n\n')}\n`;
}

const apis = operators.flatMap(({ name, api, companions = [] }) =>
  [api, ...companions].map((each) => ({ name, api: each })),
);
// A kind that two groups serve has one page.
const distinct = apis.filter(
  ({ api }, position) => apis.findIndex((each) => each.api.kind === api.kind) === position,
);
const index = table(
  ['Kind', 'Operator', 'What it is'],
  distinct.map(({ name, api }) => [`[${api.kind}](${fileOf(api)})`, code(name), api.description]),
);
const pages = {
  'README.md': `${GENERATED}\n\n# Field reference\n\n\`kubectl explain KIND.spec\` shows the same text.\n\n${index}\n`,
  ...Object.fromEntries(distinct.map(({ api }) => [fileOf(api), pageOf(api)])),
};

if (process.argv.includes('--check')) {
  const files = existsSync(FOLDER) ? readdirSync(FOLDER) : [];
  const written = Object.fromEntries(files.map((file) => [file, readFileSync(`${FOLDER}/${file}`, 'utf8')]));
  if (!isDeepStrictEqual(written, pages)) {
    console.error(`${FOLDER} is out of date. Run "npm run docs" and commit the result.`);
    process.exit(1);
  }
} else {
  rmSync(FOLDER, { recursive: true, force: true });
  writeFiles(FOLDER, pages);
}
