import { isRecord } from '../../kube/object.ts';
import { parseQuantity } from '../../kube/quantity.ts';
import { type Field, fieldsOf } from './fields.ts';
import { formatPath, lastKey, mergePatch, nodesOf, type Path, valueAt, withValue } from './path.ts';
import { WORDS } from './samples.ts';
import { fits, type Schema } from './schema.ts';
import { retag } from './values.ts';

/** One thing that a user does: creates the resource with `to`, or changes its spec from `from` to `to`. */
export interface Story {
  name: string;
  from?: unknown;
  to: unknown;
}

/** Merge patches of the spec, by name. One that has the name of a guessed story takes its place. */
export type Changes = Record<string, unknown>;

const COUNT = /^(replicas|size|instances|members|nodes|(replica|node|member|instance)s?Count)$/;
const MEMBER_LIST = /^(nodes|members|brokers|instances)$/;
const STORAGE = /storage|volume|persist|claim|pvc|disk/i;

/** The creation, the changes that can be guessed from field names, and the user's own changes. */
export function storiesOf(schema: Schema, spec: unknown, changes: Changes = {}): Story[] {
  const fields = fieldsOf(schema, spec).sort((a, b) => a.path.length - b.path.length);
  const own = (name: string): unknown => changes[name] && mergePatch(spec, changes[name]);
  const larger = own('scale-up') ?? scaled(fields, spec, 1);
  const smaller = scaled(fields, spec, -1);
  const stored = own('add-volume') ?? (grown(spec) ? undefined : withVolume(fields));
  const sized = grown(spec) ? spec : stored;
  const image = imageOf(fields, spec);
  const starved = fields.find(
    ({ path, schema }) => /resources/i.test(lastKey(path)) && fits(schema, STARVED),
  );

  const guessed: Story[] = [
    { name: 'create', to: spec },
    { name: 'scale-up', from: spec, to: larger },
    { name: 'scale-down', ...(smaller ? { from: spec, to: smaller } : { from: larger, to: larger && spec }) },
    { name: 'add-volume', from: spec, to: stored },
    { name: 'grow-volume', from: sized, to: grown(sized) },
    {
      name: 'new-image',
      from: spec,
      to: image?.value && withValue(spec, image.path, retag(image.value, WORDS[0])),
    },
    {
      name: 'bad-image',
      from: spec,
      to: image && withValue(spec, image.path, retag(image.value ?? WORDS[0], 'nonexistent')),
    },
    { name: 'bad-resources', from: spec, to: starved && withValue(starved.base, starved.path, STARVED) },
  ];
  return [
    ...guessed.filter(({ name, to }) => to !== undefined && !Object.hasOwn(changes, name)),
    ...Object.keys(changes).map((name) => ({ name, from: spec, to: own(name) })),
  ];
}

/** A request above its limit: most CRDs accept it, and no pod can have it. */
const STARVED = { requests: { memory: '2Gi' }, limits: { memory: '1Gi' } };

/** A bad story's `to` is a spec that cannot work. */
export function isBad({ name }: Story): boolean {
  return name.startsWith('bad');
}

/** The paths of the fields that differ between two specs. */
export function changedPaths(from: unknown, to: unknown, path: Path = []): Path[] {
  if (JSON.stringify(from) === JSON.stringify(to)) return [];
  const sameLength = Array.isArray(from) && Array.isArray(to) && from.length === to.length;
  if (sameLength) return from.flatMap((item, index) => changedPaths(item, to[index], [...path, index]));
  if (!isRecord(from) || !isRecord(to)) return [path];
  return Object.keys({ ...from, ...to }).flatMap((key) => changedPaths(from[key], to[key], [...path, key]));
}

export function describeChange(from: unknown, to: unknown): string {
  const describe = (path: Path): string => {
    const value = valueAt(to, path);
    return value === undefined
      ? `Removed ${formatPath(path)}`
      : `Set ${formatPath(path)} to ${JSON.stringify(value)}`;
  };
  return changedPaths(from, to).map(describe).join('; ');
}

/** The spec with a Service of type LoadBalancer, if the schema has a field for that. */
export function withLoadBalancer(schema: Schema, spec: unknown): unknown {
  if (JSON.stringify(spec).includes('"LoadBalancer"')) return spec;
  const field = fieldsOf(schema, spec).find(({ values }) => values.includes('LoadBalancer'));
  return field ? withValue(field.base, field.path, 'LoadBalancer') : spec;
}

function scaled(fields: Field[], spec: unknown, by: 1 | -1): unknown {
  const counts = fields.filter(
    ({ path, schema, base }) => COUNT.test(lastKey(path)) && schema.type === 'integer' && base === spec,
  );
  const count = counts.find(({ path }) => valueAt(spec, path) !== undefined) ?? counts[0];
  if (count) {
    const wanted = Number(valueAt(spec, count.path) ?? count.schema.default ?? 1) + by;
    return wanted > 0 && fits(count.schema, wanted) ? withValue(spec, count.path, wanted) : undefined;
  }
  for (const { path, value } of nodesOf(spec)) {
    if (!Array.isArray(value) || !MEMBER_LIST.test(lastKey(path))) continue;
    const ids = value.map((member) => valueAt(member, ['id']));
    if (ids.length === 0 || !ids.every((id) => typeof id === 'number')) continue;
    if (by > 0) return withValue(spec, path, [...value, { ...value.at(-1), id: Math.max(...ids) + 1 }]);
    return value.length > 1 ? withValue(spec, path, value.slice(0, -1)) : undefined;
  }
  return undefined;
}

function isSize(path: Path): boolean {
  return /^(storage|size|storageSize|capacity)$/.test(lastKey(path)) && STORAGE.test(formatPath(path));
}

function grown(spec: unknown): unknown {
  for (const { path, value } of nodesOf(spec)) {
    if (!isSize(path) || typeof value !== 'string' || !(parseQuantity(value) > 0)) continue;
    const doubled = value.replace(/[\d.]+/, (digits) => String(2 * Number(digits)));
    return withValue(spec, path, doubled);
  }
  return undefined;
}

function withVolume(fields: Field[]): unknown {
  for (const { path, base, values } of fields) {
    // A template in a list takes effect only where another field names it.
    if (path.some((step) => typeof step === 'number') || values.length === 0) continue;
    const spec = withValue(base, path, values[0]);
    if (!grown(spec)) continue;
    const parent = formatPath(path.slice(0, -1));
    const mount = fields.find((field) => formatPath(field.path) === `${parent}.mountPath`);
    return mount ? withValue(spec, mount.path, mount.values[0]) : spec;
  }
  return undefined;
}

/** The image field that the user set. With none, the shallowest in the schema. */
function imageOf(fields: Field[], spec: unknown): { path: Path; value?: string } | undefined {
  const isImage = (path: Path): boolean => /image$/i.test(lastKey(path));
  for (const { path, value } of nodesOf(spec)) {
    if (isImage(path) && typeof value === 'string') return { path, value };
  }
  return fields.find(({ path, schema, base }) => isImage(path) && schema.type === 'string' && base === spec);
}
