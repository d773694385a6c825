// cert-manager is two bare CRDs here, and the test fills the Secrets as it would.
import { afterAll, beforeAll } from 'vitest';
import { createAuthority, createLeaf, type KeyPair } from '../../src/engine/certificates/x509.ts';
import { certManager, javaKeyStores } from '../../src/index.ts';
import { nifi } from '../../src/operators/nifi/index.ts';
import { bareCrd } from '../support/bare-crd.ts';
import {
  ControlPlane,
  crdsOf,
  type Live,
  startTestbed,
  type TestbedOptions,
  testWith,
} from '../support/index.ts';
import { identities, leave, leftByNifikop, ownedBy } from './predecessor.ts';
import { etl, expectNodes, NEWER, nodes, type Scene, scene, secure } from './support.ts';

const CERT_MANAGER = certManager.Certificate.apiVersion;

let plane: ControlPlane;
beforeAll(async () => {
  plane = await ControlPlane.start({ crds: [...crdsOf(nifi), ...Object.values(certManager).map(bareCrd)] });
});
afterAll(() => plane.stop());
const test = testWith((options?: TestbedOptions) => startTestbed(plane.access, options));

async function issue(bed: Scene, { spec }: Live, ca: KeyPair) {
  const secret = await bed.get(`Secret/${spec.keystores.jks.passwordSecretRef.name}`);
  const { cert, key } = await createLeaf(
    { commonName: spec.commonName, dnsNames: spec.dnsNames, hours: 99 },
    ca,
  );
  const stores = javaKeyStores({ cert, key, ca: ca.cert }, atob(secret.data.password));
  const files = Object.entries({ 'tls.crt': cert, 'tls.key': key, 'ca.crt': ca.cert, ...stores });
  const data = Object.fromEntries(
    files.map(([name, file]) => [name, Buffer.from(file as string).toString('base64')]),
  );
  await bed.patch(secret, { data }, { manager: 'cert-manager' });
}

/** A NifiUser with its Certificate and Secret, none of which has the cluster's labels. */
async function leaveUser(
  bed: Scene,
  cluster: Live,
  ca: KeyPair,
  [name, secretName, dnsNames]: [string, string, string[]],
) {
  const metadata = {
    name,
    ownerReferences: ownedBy(cluster),
    finalizers: ['nifiusers.nifi.konpyutaika.com/finalizer'],
  };
  const spec = {
    clusterRef: { name: 'etl', namespace: bed.namespace },
    secretName,
    dnsNames,
    includeJKS: true,
  };
  const ownerReferences = ownedBy(await leave(bed, 'NifiUser', metadata, { spec }, NEWER));
  await leave(bed, 'Secret', { name: secretName, ownerReferences }, { stringData: { password: 'theirs' } });
  const asked = {
    secretName,
    commonName: name,
    dnsNames,
    uris: [`spiffe://etl/ns/${bed.namespace}/nifiuser/${name}`],
    usages: ['client auth', 'server auth'],
    issuerRef: { name: 'etl-issuer', kind: 'Issuer' },
    privateKey: { encoding: 'PKCS8', algorithm: 'RSA', size: 4096 },
    keystores: { jks: { create: true, passwordSecretRef: { name: secretName, key: 'password' } } },
  };
  await issue(
    bed,
    await leave(bed, 'Certificate', { name, ownerReferences }, { spec: asked }, CERT_MANAGER),
    ca,
  );
}

test('takes over a TLS cluster with its CA and its certificates, and grows it through cert-manager', async ({
  start,
  expect,
}) => {
  const bed = await scene(start, { running: false });
  const ca = await createAuthority({ commonName: 'etl-ca', hours: 999 });
  const forms = (name: string) =>
    [`.${bed.namespace}.svc.cluster.local`, `.${bed.namespace}.svc`, `.${bed.namespace}`, ''].map(
      (end) => name + end,
    );
  const dnsNames = [...forms('etl-headless'), ...forms('etl-0-node.etl-headless'), 'etl-0-node'];
  const seeds = {
    'Initial User Identity a': 'etl-controller',
    'Initial User Identity 0': 'n-0',
    'Initial Admin Identity': 'etl-controller',
    'Node Identity 0': 'n-0',
  };
  const cluster = await leftByNifikop(bed, etl([0], { ...secure, nodeUserIdentityTemplate: 'n-%d' }), {
    files: {
      'authorizers.xml': Object.entries(seeds)
        .map(([name, value]) => `<property name="${name}">${value}</property>`)
        .join(''),
    },
    properties: {
      'sensitive.props.key': 'a-key-of-their-own',
      'sensitive.props.algorithm': 'NIFI_PBKDF2_AES_GCM_256',
      'flow.configuration.file': '../data/flow.json.gz',
      'security.keystore': '/stores/keystore.jks',
      'security.keystorePasswd': 'theirs',
      'security.truststore': '/stores/truststore.jks',
      'security.truststorePasswd': 'theirs',
      'security.identity.mapping.pattern.dn': 'CN=(.*)',
      'security.identity.mapping.value.dn': '$1',
    },
    async prepare(cluster) {
      await leave(
        bed,
        'Secret',
        { name: 'etl-ca-certificate' },
        { stringData: { 'tls.crt': ca.cert, 'tls.key': ca.key } },
      );
      const spec = { ca: { secretName: 'etl-ca-certificate' } };
      await leave(
        bed,
        'Issuer',
        { name: 'etl-issuer', ownerReferences: ownedBy(cluster) },
        { spec },
        CERT_MANAGER,
      );
      await leaveUser(bed, cluster, ca, ['etl-controller', 'etl-controller', ['etl-controller']]);
      await leaveUser(bed, cluster, ca, ['n-0', 'etl-0-server-certificate', dnsNames]);
    },
  });
  const signing = async () => [
    ...[...(await bed.list('Certificate')), await bed.get('Issuer/etl-issuer')].map(({ spec }) => spec),
    (await bed.get('Secret/etl-0-server-certificate')).data,
  ];
  const before = [await identities(bed), await signing()];

  await bed.operator.start();
  await bed.ready(cluster);
  for (const kind of ['NifiUser', 'NifiUserGroup']) {
    for (const tenant of await bed.list(`${kind}.nifi.konpyutaika.com`)) await bed.ready(tenant);
  }
  expect([await identities(bed), await signing()]).toEqual(before);
  await bed.quiet();

  const record = await bed.recordPods();
  await bed.patch(cluster, { spec: { nodes: nodes(0, 1) } });
  const asked = await bed.eventually(() => bed.get('Certificate/n-1'));
  expect(await bed.find('Pod/etl-1-node')).toBeUndefined();
  await bed.eventually(() => issue(bed, asked, ca));
  await bed.ready(cluster);
  await expectNodes(bed, [0, 1]);
  expect(record.restarted).toEqual([]);

  await issue(bed, await bed.get('Certificate/n-0'), ca);
  await bed.eventually(() => expect(record.restarted).toEqual([expect.stringMatching(/^etl-0-node./)]));
  await bed.eventually(() => expectNodes(bed, [0, 1]));
});
