import { certificateKinds, certManager, defineOperator, kinds } from '../../index.ts';
import { optional } from './apis.ts';
import { NAME_LABEL } from './component.ts';
import { render } from './render.ts';
import { componentSpec } from './schema.ts';
import { status } from './status.ts';

export const runtimeComponent = defineOperator({
  name: 'runtime-component',
  api: {
    group: 'rc.app.stacks',
    versions: ['v1', 'v1beta2'],
    kind: 'RuntimeComponent',
    plural: 'runtimecomponents',
    shortNames: ['comp', 'comps'],
    description: 'An application image, with all that it needs to run, scale and be reached.',
    spec: componentSpec,
    columns: [
      { name: 'Image', type: 'string', jsonPath: '.spec.applicationImage' },
      { name: 'Exposed', type: 'boolean', jsonPath: '.spec.expose' },
    ],
  },
  // The old operator let a resource's labels override managed-by, so adopted objects cannot be found by it.
  labels: { common: {}, owner: NAME_LABEL },
  produces: [
    kinds.ServiceAccount,
    kinds.Service,
    kinds.NetworkPolicy,
    kinds.Deployment,
    kinds.StatefulSet,
    kinds.HorizontalPodAutoscaler,
    kinds.Ingress,
    ...certificateKinds,
    optional.Route,
    optional.ServiceMonitor,
    optional.KnativeService,
  ],
  reads: [{ kind: kinds.ServiceAccount }, { kind: certManager.Issuer }, { kind: optional.ImageStream }],
  predecessor: {
    fieldManagers: ['manager', 'runtime-component-operator'],
    pods: [
      { labelSelector: 'app.kubernetes.io/name=runtime-component-operator,control-plane=controller-manager' },
    ],
  },
  // OpenShift asks this of whoever sets a Route's host or certificate.
  permissions: [
    { apiGroups: ['route.openshift.io'], resources: ['routes/custom-host'], verbs: ['create', 'update'] },
  ],
  render,
  status,
});
