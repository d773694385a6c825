import { formatNotice } from '../engine/notice.ts';
import { type FieldChange, hasChanges, type ObjectChange, type Preview } from '../engine/preview/format.ts';
import { paint, printable, type Style } from './terminal.ts';

const SIGNS: Record<ObjectChange['action'], [sign: string, style: Style]> = {
  create: ['+', 'green'],
  adopt: ['=', 'cyan'],
  update: ['~', 'yellow'],
  mend: ['~', 'yellow'],
  replace: ['±', 'red'],
  delete: ['-', 'red'],
};

function fieldLines({ path, from, to }: FieldChange): string[] {
  const side = (value: unknown, sign: string, style: Style): string[] => {
    const text = typeof value === 'string' ? value : JSON.stringify(value);
    return text?.split('\n').map((line) => paint(style, `        ${sign} ${printable(line)}`)) ?? [];
  };
  return [`      ${printable(path)}`, ...side(from, '-', 'red'), ...side(to, '+', 'green')];
}

function changeLines({ action, object, fields }: ObjectChange): string[] {
  const [sign, style] = SIGNS[action];
  return [`  ${paint(style, `${sign} ${action}`)} ${object}`, ...fields.flatMap(fieldLines)];
}

function previewLines(preview: Preview): string[] {
  const {
    kind,
    namespace,
    name,
    error,
    changes,
    restarts,
    removals,
    keptClaims,
    refused,
    approvals,
    ignored,
    warnings,
  } = preview;
  const list = (label: string, style: Style, items: string[]): string[] =>
    items.map((item) => `  ${paint(style, label)} ${printable(item)}`);
  const body = [
    ...list('invalid:', 'red', error ? [error] : []),
    ...changes.flatMap(changeLines),
    ...list(
      'restart',
      'red',
      restarts.map(({ pod, causes }) => `${pod}, for ${causes.join(', ')}`),
    ),
    ...list('remove', 'red', removals),
    ...list(
      'keep',
      'green',
      keptClaims.map((claim) => `PersistentVolumeClaim/${claim}`),
    ),
    ...list('refused:', 'red', refused),
    ...list(
      'awaits approval:',
      'yellow',
      approvals.map(({ id, risk }) => `${risk} (step ${id})`),
    ),
    ...list('ignored:', 'yellow', ignored.map(formatNotice)),
    ...list('warning:', 'yellow', warnings),
  ];
  return body.length > 0 ? [paint('bold', `${kind.toLowerCase()}/${name} in ${namespace}`), ...body, ''] : [];
}

function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** A section for each resource that has something to say, and one line that sums up. */
export function planText(previews: Preview[]): string {
  const sum = (count: (preview: Preview) => number): number =>
    previews.reduce((total, preview) => total + count(preview), 0);
  const invalid = sum(({ error }) => Number(error !== undefined));
  const totals = [
    `${sum((preview) => Number(hasChanges(preview)))} of ${counted(previews.length, 'resource')} would change`,
    counted(
      sum(({ restarts }) => restarts.length),
      'restart',
    ),
    counted(
      sum(({ changes }) => changes.filter(({ action }) => action === 'replace').length),
      'replacement',
    ),
    counted(
      sum(({ removals }) => removals.length),
      'removal',
    ),
    ...(invalid > 0 ? [`${invalid} invalid`] : []),
  ];
  return [...previews.flatMap(previewLines), `${totals.join(', ')}.`, ''].join('\n');
}
