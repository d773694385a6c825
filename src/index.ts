export type * as k8s from '@kubernetes/client-node';
export { z } from 'zod';
export type { Product } from './cli/product.ts';
export { runProgram } from './cli/sdk.ts';
export type { Authority, CertificateRequest, IssuedCertificate } from './engine/certificates/certificate.ts';
export {
  authorityObjects,
  certificate,
  certificateKinds,
  certManager,
  shortCommonName,
} from './engine/certificates/certificate.ts';
export { authorityGenerator } from './engine/certificates/generators.ts';
export { javaKeyStores } from './engine/certificates/key-stores.ts';
export type {
  Context,
  ExecRequest,
  ExecResult,
  Group,
  Health,
  Hooks,
  Marks,
  Member,
  MemberSummary,
  Members,
  Outcome,
  Task,
  TaskContext,
} from './engine/hooks.ts';
export { done, progressed, stalled, waiting } from './engine/hooks.ts';
export type { Data, Field, Generator, Inputs, Reference } from './engine/inputs.ts';
export { disruptionBudget } from './engine/kit/budget.ts';
export { flagValue, parseFlags } from './engine/kit/flags.ts';
export type { PodRequest, PodResponse } from './engine/kit/http.ts';
export { callPod } from './engine/kit/http.ts';
export { imageTag } from './engine/kit/image.ts';
export { isInFolder, mountAt } from './engine/kit/mounts.ts';
export type { XmlElement, XmlText } from './engine/kit/xml.ts';
export { element, optionalElement, toXml } from './engine/kit/xml.ts';
export { deleteWithMember, inheritable } from './engine/metadata.ts';
export type { Api, Operator, Rendering, Resource, Summary, Workload } from './engine/operator.ts';
export { defineOperator, kindOf } from './engine/operator.ts';
export { isDeletable } from './engine/plan/claim.ts';
export { hasCondition, hasEnded } from './engine/plan/pod-state.ts';
export { core, intOrString, port, secretKeyRef, stringMap } from './engine/schema/core.ts';
export { messageOf } from './kube/errors.ts';
export type { Claim, Deployment, Kind, Pod, Service, StatefulSet } from './kube/kinds.ts';
export { defineKind, kinds } from './kube/kinds.ts';
export type { Condition, Json, KubeObject, Labels, Metadata } from './kube/object.ts';
export { hasLabels } from './kube/object.ts';
export { parseQuantity } from './kube/quantity.ts';
