import { distance } from 'fastest-levenshtein';
import { formatPath, type Path } from '../notice.ts';
import type { Shape } from './shape.ts';

/** A place in the spec that is on the way to an unknown key. */
export interface Level {
  shape: Shape;
  path: Path;
}

const SEARCH_DEPTH = 3;

function misspelling(key: string, { fields }: Shape): string | undefined {
  const tolerance = Math.min(Math.ceil(key.length / 4), 3);
  const letters = (word: string): string => [...word].sort().join('');
  const ranked = [...(fields?.keys() ?? [])]
    .map((known) => ({ known, edits: distance(key.toLowerCase(), known.toLowerCase()) }))
    .filter(({ known, edits }) => edits <= tolerance || letters(known) === letters(key));
  return ranked.sort((a, b) => a.edits - b.edits)[0]?.known;
}

function children({ shape, path }: Level): Level[] {
  return [...(shape.fields ?? [])].map(([key, field]) =>
    field.item ? { shape: field.item, path: [...path, key, 0] } : { shape: field, path: [...path, key] },
  );
}

/** The nearest other place that has such a key: above, beside or below. */
function rightPlace(key: string, levels: Level[]): Path | undefined {
  let ring = levels.toReversed();
  for (let depth = 0; depth <= SEARCH_DEPTH; depth++) {
    const found = ring.find(({ shape }) => shape.fields?.has(key));
    if (found) return [...found.path, key];
    ring = ring.flatMap(children);
  }
  return undefined;
}

/** Says what is wrong with a key that the last of `levels` does not have. */
export function explainUnknown(key: string, levels: Level[]): string {
  const meant = misspelling(key, levels.at(-1)?.shape ?? {});
  if (meant) return `unknown field; did you mean ${meant}?`;
  const place = rightPlace(key, levels);
  return place ? `unknown here; did you mean ${formatPath(place)}?` : 'unknown field';
}
