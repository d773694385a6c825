import { fits, type Schema } from './schema.ts';

/** The made-up names. Each test of a field has a Secret and a ConfigMap under each, with both as keys. */
export const WORDS = ['verify-a', 'verify-b'] as const;

const [word] = WORDS;
const anyPod = { matchLabels: { [word]: word } };

/**
 * One valid value for each type that CRDs embed from Kubernetes, by the names that such fields have.
 * Operators pass these on whole, and their schemas say too little to build a value that a pod accepts.
 */
const SAMPLES: [name: RegExp, value: unknown][] = [
  [
    /affinity$/i,
    {
      podAntiAffinity: {
        preferredDuringSchedulingIgnoredDuringExecution: [
          { weight: 7, podAffinityTerm: { topologyKey: 'kubernetes.io/hostname', labelSelector: anyPod } },
        ],
      },
    },
  ],
  [
    /^nodeAffinity$/,
    {
      preferredDuringSchedulingIgnoredDuringExecution: [
        { weight: 7, preference: { matchExpressions: [{ key: word, operator: 'Exists' }] } },
      ],
    },
  ],
  [
    /^pod(Anti)?Affinity$/,
    {
      preferredDuringSchedulingIgnoredDuringExecution: [
        { weight: 7, podAffinityTerm: { topologyKey: 'kubernetes.io/hostname', labelSelector: anyPod } },
      ],
    },
  ],
  [/tolerations$/i, [{ key: word, operator: 'Exists', effect: 'NoSchedule' }]],
  [
    /topologySpreadConstraints$/i,
    [{ maxSkew: 7, topologyKey: word, whenUnsatisfiable: 'ScheduleAnyway', labelSelector: anyPod }],
  ],
  [/resources(Requirements)?$/i, { requests: { cpu: '7m' } }],
  [/securityContext$/i, { runAsUser: 1007 }],
  [/env(Vars)?$/i, [{ name: 'VERIFY_A', value: word }]],
  [/envFrom$/i, [{ configMapRef: { name: word } }]],
  [/containers$|sidecars$/i, [{ name: word, image: `${word}:1` }]],
  [/volumes$/i, [{ name: word, emptyDir: {} }]],
  [/volumeMounts$/i, [{ name: word, mountPath: `/${word}` }]],
  [/hostAliases$/i, [{ ip: '127.0.0.7', hostnames: [word] }]],
  [/pullSecrets$/i, [{ name: word }]],
  [/dnsConfig$/i, { options: [{ name: 'ndots', value: '7' }] }],
  [/probe$|^(liveness|readiness|startup)$/i, { tcpSocket: { port: 7007 }, periodSeconds: 7 }],
  [/selector$/i, { matchExpressions: [{ key: word, operator: 'DoesNotExist' }] }],
  [/claim|pvc|^spec$/i, { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '77Gi' } } }],
  [
    /claim|pvc/i,
    {
      metadata: { name: word },
      spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '77Gi' } } },
    },
  ],
];

/** A value for a field that holds one of Kubernetes' own types; undefined for any other field. */
export function sampleFor(name: string, schema: Schema): unknown {
  // Any value fits a schema without a shape, so there the vaguest names prove nothing.
  if (!schema.properties && /^spec$|selector$/i.test(name)) return undefined;
  return SAMPLES.find(([names, value]) => names.test(name) && fits(schema, value))?.[1];
}
