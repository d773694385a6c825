import { optional } from './apis.ts';
import type { Component } from './component.ts';

const STREAM_TAG =
  /^(?:image-registry\.openshift-image-registry\.svc:5000\/)?(?:(?<namespace>[a-z\d-]+)\/)?(?<stream>[\w.-]+)(?::(?<tag>[\w.-]+))?$/;

/** The image that an OpenShift image stream has under this name, or else the name itself. */
export function imageOf(component: Component): string {
  const {
    spec: { applicationImage },
    inputs,
  } = component;
  const {
    namespace = component.namespace,
    stream,
    tag = 'latest',
  } = STREAM_TAG.exec(applicationImage)?.groups ?? {};
  // `team/app` is as likely a public image, so a namespace that is not shared is no error.
  const readable = [component.namespace, ...inputs.sharedNamespaces].includes(namespace);
  if (!stream || !readable || !inputs.serves(optional.ImageStream)) return applicationImage;
  const { spec, status } = inputs.get(optional.ImageStream, stream, namespace) ?? {};
  const newest = status?.tags?.find((entry) => entry.tag === tag)?.items?.[0];
  if (!newest) return applicationImage;
  const pullThrough = spec?.tags?.find(({ name }) => name === tag)?.referencePolicy?.type === 'Local';
  const image =
    pullThrough && status?.dockerImageRepository
      ? `${status.dockerImageRepository}@${newest.image}`
      : newest.dockerImageReference;
  // Another object's status restarts no pod by itself, and a remembered answer does.
  return inputs.remember(
    'streamImage',
    () => image,
    () => image,
  );
}
