import type { Inputs } from '../../../index.ts';
import type { ReadOnlyConfig } from '../schema/config.ts';
import type { FileReference } from '../schema/fields.ts';
import { type Properties, parseProperties } from './properties.ts';

type Overrides = ReadOnlyConfig['zookeeperProperties'];

/** A whole file that the user gives in place of ours. */
export interface Replacement {
  secret?: FileReference;
  configMap?: FileReference;
}

function textOf(inputs: Inputs, source: 'secret' | 'configMap', file?: FileReference): string | undefined {
  if (!file) return undefined;
  const { name, namespace, data } = file;
  return inputs[source]({ name, namespace, keys: [data], field: [file] })?.text(data);
}

/** What one level of the spec sets: the Secret's properties over the inline ones, over the ConfigMap's. */
export function overridesOf(inputs: Inputs, level: Overrides): Properties {
  const merged: Properties = new Map();
  const setBy = new Map<string, string>();
  const sources = {
    overrideSecretConfig: textOf(inputs, 'secret', level.overrideSecretConfig),
    overrideConfigs: level.overrideConfigs,
    overrideConfigMap: textOf(inputs, 'configMap', level.overrideConfigMap),
  };
  for (const [source, text] of Object.entries(sources)) {
    for (const [key, value] of parseProperties(text ?? '')) {
      if (!merged.has(key)) {
        merged.set(key, value);
        setBy.set(key, source);
      } else if (merged.get(key) !== value) {
        inputs.ignore([level, source], `its ${key} is overridden by ${setBy.get(key)}`);
      }
    }
  }
  return merged;
}

/** The text of the first of these that is given, and the reference that gave it. */
export function replacementOf(
  inputs: Inputs,
  levels: Replacement[],
): { text: string; from: FileReference } | undefined {
  const { secret, configMap } = levels.find((level) => level.secret ?? level.configMap) ?? {};
  if (secret && configMap) inputs.ignore([configMap], 'the Secret beside it is used instead');
  const from = secret ?? configMap;
  const text = textOf(inputs, secret ? 'secret' : 'configMap', from);
  return from && text !== undefined ? { text, from } : undefined;
}
