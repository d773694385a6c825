/** The tag of an image reference, if it has one. A registry's port and a digest are no part of it. */
export function imageTag(image: string | undefined): string | undefined {
  return /^[^@]*:([^:/@]+)(?:@|$)/.exec(image ?? '')?.[1];
}
