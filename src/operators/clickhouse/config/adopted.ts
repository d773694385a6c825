import { kinds } from '../../../index.ts';
import type { Installation } from '../model/installation.ts';
import type { Files } from './document.ts';

/**
 * The files of an adopted ConfigMap that did not come from the spec: the defaults that the Altinity operator
 * was installed with. Servers may depend on them, so each stays until the user deletes or replaces it.
 */
export function adoptedFiles({ inputs }: Installation, name: string, fromSpec: Files): Files {
  const names = inputs.inherited(kinds.ConfigMap, name, 'files', ({ data = {} }) => {
    const foreign = Object.keys(data).filter(
      (file) => !file.startsWith('chop-generated-') && !(file in fromSpec),
    );
    return foreign.length > 0 ? foreign : undefined;
  });
  if (!names) return {};
  const [configMap, secret] = [kinds.ConfigMap, kinds.Secret].map(
    (kind) => inputs.live(kind).find(({ metadata }) => metadata.name === name)?.data,
  );
  const contentOf = (file: string): string =>
    configMap ? (configMap[file] ?? '') : Buffer.from(secret?.[file] ?? '', 'base64').toString();
  return Object.fromEntries(names.filter(contentOf).map((file) => [file, contentOf(file)]));
}
