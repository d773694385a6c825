import { imageTag } from '../../index.ts';

export interface Version {
  major: number;
  minor: number;
  text: string;
}

/** NiFi could not offload before this, so a lower number is some other image's own. */
const FIRST_MINOR = 8;

/** NiFi's version, where the image's tag starts with it. */
export function versionOf(image: string | undefined): Version | undefined {
  const [, text, major, minor] = /^v?(([12])\.(\d+)\.\d+)/.exec(imageTag(image) ?? '') ?? [];
  if (!text || (major === '1' && Number(minor) < FIRST_MINOR)) return undefined;
  return { major: Number(major), minor: Number(minor), text };
}

/** Whether a node of one version can be replaced by one of the other while the rest keep running. */
export function canRoll(from: Version | undefined, to: Version | undefined): boolean {
  return !from || !to || from.text === to.text || (from.major > 1 && to.major > 1);
}
