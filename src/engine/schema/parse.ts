import type { z } from 'zod';
import { isRecord } from '../../kube/object.ts';
import { formatPath, type Notice, type Path } from '../notice.ts';
import { Rejection } from '../render/rejection.ts';
import { type Shape, shapeOf } from './shape.ts';
import { explainUnknown, type Level } from './suggest.ts';

export interface ParsedSpec<Spec> {
  /** With defaults. */
  spec: Spec;
  /** What the user set and the schema knows, with sorted keys, as the API server returns them. */
  given: unknown;
  /** The keys that the schema does not know. */
  notices: Notice[];
}

const MAX_DEPTH = 64;
const MAX_EXPLAINED = 100;

function invalid(path: readonly PropertyKey[], problem: string): string {
  return `${formatPath(path)}: ${problem}`;
}

function formOf(value: unknown): string {
  if (Array.isArray(value)) return 'a list';
  return isRecord(value) ? 'an object' : `a ${typeof value}`;
}

function keepKnown(value: unknown, shape: Shape, path: Path, above: Level[], notices: Notice[]): unknown {
  if (path.length > MAX_DEPTH) {
    throw new Rejection('InvalidSpec', invalid(path.slice(0, 4), `nested deeper than ${MAX_DEPTH} levels`));
  }
  if (shape.must && shape.must !== formOf(value)) {
    const remedy = shape.must === 'a string' && typeof value !== 'object' ? '; put it in quotes' : '';
    throw new Rejection('InvalidSpec', invalid(path, `must be ${shape.must}, not ${formOf(value)}${remedy}`));
  }
  if (Array.isArray(value)) {
    return value.map((item, index) => keepKnown(item, shape.item ?? {}, [...path, index], above, notices));
  }
  if (!isRecord(value)) return value;

  const levels = [...above, { shape, path }];
  const kept: [string, unknown][] = [];
  for (const key of Object.keys(value).sort()) {
    // `key:` with nothing after it means "not set", as it does to the API server.
    if (value[key] === null || value[key] === undefined) continue;
    const inner = shape.fields?.get(key) ?? shape.entry ?? (shape.fields ? undefined : {});
    if (inner) kept.push([key, keepKnown(value[key], inner, [...path, key], levels, notices)]);
    else {
      const message = notices.length < MAX_EXPLAINED ? explainUnknown(key, levels) : 'unknown field';
      notices.push({ path: formatPath([...path, key]), message });
    }
  }
  return Object.fromEntries(kept);
}

/** Validates a spec, and sets aside the keys that its schema does not know. Throws a `Rejection`. */
export function parseSpec<Spec>(schema: z.ZodType<Spec>, raw: unknown): ParsedSpec<Spec> {
  const notices: Notice[] = [];
  const given = keepKnown(raw ?? {}, shapeOf(schema), ['spec'], [], notices);
  const result = schema.safeParse(given, {
    error: (issue) =>
      issue.code === 'invalid_type' && issue.input === undefined ? 'is required' : undefined,
  });
  if (result.success) return { spec: result.data, given, notices };

  const problems = result.error.issues.map((issue) => invalid(['spec', ...issue.path], issue.message));
  // A required field is often missing because it is misspelt.
  const hints = notices.map(({ path, message }) => `${path}: ${message}`);
  throw new Rejection('InvalidSpec', [...problems, ...hints].slice(0, 10).join('; '));
}
