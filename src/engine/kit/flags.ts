export interface Flag {
  name: string;
  /** `true` for a flag that stands alone. */
  value: string;
  /** Its places in the list: two for `--name value`. */
  at: number[];
}

/** Reads `--name=value`, `--name value` and `--name`, with one dash or two, as Go and Abseil programs do. */
export function parseFlags(args: readonly string[] = []): Flag[] {
  return args.flatMap((arg, index) => {
    const [, name, value] = /^--?(\w[\w-]*)(?:=(.*))?$/s.exec(arg) ?? [];
    if (!name) return [];
    const next = args[index + 1];
    return value === undefined && next !== undefined && !next.startsWith('-')
      ? [{ name, value: next, at: [index, index + 1] }]
      : [{ name, value: value ?? 'true', at: [index] }];
  });
}

/** The last value given for a flag, under any of its names, which is the one that counts. */
export function flagValue(args: readonly string[] | undefined, ...names: string[]): string | undefined {
  return parseFlags(args).findLast(({ name }) => names.includes(name))?.value;
}
