import { generateKeyPairSync, X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { connect, createServer } from 'node:tls';
import { afterEach, expect, test, vi } from 'vitest';
import { shortCommonName } from './certificate.ts';
import { authorityGenerator, leafGenerator } from './generators.ts';
import { createAuthority } from './x509.ts';

const DAY = 86_400_000;
const subject = {
  commonName: 'shop',
  dnsNames: ['shop.prod.svc', '*.shop-headless.prod.svc'],
  hours: 90 * 24,
};

async function make(generator, current?) {
  const files = await generator.make(current);
  return { ...files, text: (key) => files[key] };
}

/** Both sides present a certificate, and trust only the `ca.crt` beside their own. */
async function handshake(serverFiles, clientFiles, servername = 'shop.prod.svc') {
  const tls = (files) => ({ cert: files['tls.crt'], key: files['tls.key'], ca: files['ca.crt'] });
  const server = createServer({ ...tls(serverFiles), requestCert: true }, (socket) => socket.end('hello'));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  try {
    const { port } = server.address() as any;
    return (await connect({ host: '127.0.0.1', port, servername, ...tls(clientFiles) }).toArray()).join('');
  } finally {
    server.close();
  }
}

afterEach(() => vi.useRealTimers());

test('peers of one CA accept each other as server and as client, under their names only', async () => {
  const ca = await make(authorityGenerator('ca'));
  const leaf = await make(leafGenerator(subject, ca));
  expect(await handshake(leaf, leaf, 'shop-0.shop-headless.prod.svc')).toBe('hello');
  await expect(handshake(leaf, leaf, 'bank.prod.svc')).rejects.toThrow(/altnames/);
  const stranger = await make(leafGenerator(subject, await make(authorityGenerator('ca'))));
  await expect(handshake(leaf, stranger)).rejects.toThrow();
});

test('a renewed CA breaks no trust between old and new leaves', async () => {
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() - 7 * 365 * DAY });
  const oldCa = await make(authorityGenerator('ca'));
  vi.useRealTimers();
  const oldLeaf = await make(leafGenerator(subject, oldCa));
  expect(authorityGenerator('ca').renewAt!(oldCa)).toBeLessThan(Date.now());

  const newCa = await make(authorityGenerator('ca'), oldCa);
  expect(authorityGenerator('ca').renewAt!(newCa)).toBeGreaterThan(Date.now() + 6 * 365 * DAY);
  expect(leafGenerator(subject, newCa).renewAt!(oldLeaf)).toBe(0);
  const newLeaf = await make(leafGenerator(subject, newCa));
  expect(await handshake(oldLeaf, newLeaf)).toBe('hello');
  expect(await handshake(newLeaf, oldLeaf)).toBe('hello');
});

test('a leaf is renewed after two thirds of its life, or at once when it is damaged or its names change', async () => {
  const ca = await make(authorityGenerator('ca'));
  const generator = leafGenerator(subject, ca);
  const leaf = await make(generator);
  expect((generator.renewAt!(leaf) - Date.now()) / DAY).toBeCloseTo(60, 1);
  expect(leafGenerator({ ...subject, dnsNames: ['other'] }, ca).renewAt!(leaf)).toBe(0);
  expect(generator.renewAt!({ ...leaf, text: (key) => (key === 'tls.crt' ? 'junk' : leaf[key]) })).toBe(0);
});

test('a common name stays one name, whatever it contains', async () => {
  const ca = await make(authorityGenerator('ca'));
  const leaf = await make(leafGenerator({ commonName: '#a, O=admins', hours: 1 }, ca));
  expect({ ...new X509Certificate(leaf['tls.crt']).toLegacyObject().subject }).toEqual({
    CN: '#a, O=admins',
  });
});

test.for([
  ['rsa', { modulusLength: 2048 }, 'pkcs1'],
  ['ec', { namedCurve: 'P-384' }, 'sec1'],
  ['ed25519', {}, 'pkcs8'],
] as any[])("signs with a user's CA whose key is %s", async ([algorithm, options, type]) => {
  const key = generateKeyPairSync(algorithm, options).privateKey.export({ type, format: 'pem' });
  const { cert } = await createAuthority({ commonName: 'Root', hours: 1 }, String(key));
  const ca: any = { text: (name) => ({ 'tls.crt': cert, 'tls.key': key })[name] };
  const leaf = await make(leafGenerator(subject, ca));
  expect(await handshake(leaf, leaf)).toBe('hello');
});

test('a common name is the first candidate that fits in 64 bytes', () => {
  expect(shortCommonName('a'.repeat(65), 'b'.repeat(64), 'c')).toBe('b'.repeat(64));
  expect(shortCommonName('a'.repeat(70))).toHaveLength(64);
});
