import { expect, test } from 'vitest';
import { acceptingJson, parseCall } from './call.ts';

test.each([
  ['GET', '/api/v1/pods?watch=1', { verb: 'read', plural: 'pods', namespace: undefined, watch: true }],
  ['GET', '/api/v1/watch/namespaces/a/pods', { plural: 'pods', namespace: 'a', watch: true }],
  ['GET', '/api/v1/namespaces/a', { plural: 'namespaces', name: 'a', namespace: undefined }],
  [
    'PUT',
    '/apis/apps/v1/namespaces/a/deployments/b/scale',
    { apiVersion: 'apps/v1', name: 'b', subresource: 'scale' },
  ],
  ['POST', '/api/v1/namespaces/a/pods/b/eviction', { verb: 'delete', plural: 'pods', name: 'b' }],
  ['POST', '/api/v1/namespaces/a/services?dryRun=All', { verb: 'create', name: undefined, dryRun: true }],
])('understands %s %s', (method, url, call) => {
  expect(parseCall(method, url)).toMatchObject(call);
});

test.each(['/version', '/api/v1', '/apis/apps/v1', '/openapi/v3/apis/apps/v1'])(
  '%s asks for no object',
  (url) => {
    expect(parseCall('GET', url)).toBeUndefined();
  },
);

test('a client that prefers protobuf is given JSON of the same shape', () => {
  const metadata = ';as=PartialObjectMetadata;g=meta.k8s.io;v=v1';
  expect(acceptingJson(`application/vnd.kubernetes.protobuf${metadata},application/json`)).toBe(
    `application/json${metadata},application/json`,
  );
});
