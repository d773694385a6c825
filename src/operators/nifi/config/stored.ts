import { type Inputs, kinds } from '../../../index.ts';
import { idOf } from '../names.ts';
import { type Properties, parseProperties } from './properties.ts';

/** The nifi.properties that each node was last given, by whichever operator. Those in `except` are skipped. */
export function storedProperties(inputs: Inputs, except: number[] = []): Map<number, Properties> {
  const entries = inputs.live(kinds.Secret).flatMap(({ metadata, data }): [number, Properties][] => {
    const [id, file] = [idOf(metadata.labels), data?.['nifi.properties']];
    return file && !except.includes(id)
      ? [[id, parseProperties(Buffer.from(file, 'base64').toString())]]
      : [];
  });
  return new Map(entries);
}
