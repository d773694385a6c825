/** A field that does not take effect. */
export interface Notice {
  path: string;
  message: string;
  /** The user asked for something that cannot be done, which stalls the resource. */
  refused?: boolean;
}

export type Path = readonly (string | number)[];

/** `spec.env[0].name`, or `spec.labels["a.b/c"]` for a key that is no plain word. */
export function formatPath(path: readonly PropertyKey[]): string {
  const format = (key: PropertyKey, index: number): string => {
    if (typeof key !== 'string') return `[${String(key)}]`;
    if (!/^[\w-]+$/.test(key)) return `[${JSON.stringify(key)}]`;
    return index === 0 ? key : `.${key}`;
  };
  return path.map(format).join('');
}

export function formatNotice({ path, message }: Notice): string {
  return `${path}: ${message}`;
}

export function isWithin(path: string, parent: string): boolean {
  return path === parent || path.startsWith(`${parent}.`) || path.startsWith(`${parent}[`);
}
