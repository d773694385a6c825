import { createPrivateKey, hash, randomBytes, X509Certificate } from 'node:crypto';

// Java's JKS format, as the JDK's JavaKeyStore and KeyProtector define it.
const HEADER = Buffer.from('feedfeed00000002', 'hex');
const KEY_ENTRY = 1;
const TRUSTED_ENTRY = 2;
const INTEGRITY_PHRASE = Buffer.from('Mighty Aphrodite');
/** The AlgorithmIdentifier 1.3.6.1.4.1.42.2.17.1.1, in DER. */
const KEY_PROTECTOR = Buffer.from('300e060a2b060104012a021101010500', 'hex');
const DER_SEQUENCE = 0x30;
const DER_OCTET_STRING = 0x04;
const SHA1_BYTES = 20;

function sha1(...parts: Buffer[]): Buffer {
  return hash('sha1', Buffer.concat(parts), 'buffer');
}

function integer(value: number, bytes: number): Buffer {
  return Buffer.from(value.toString(16).padStart(2 * bytes, '0'), 'hex');
}

function sized(content: Buffer, bytes: number): Buffer {
  return Buffer.concat([integer(content.length, bytes), content]);
}

function der(tag: number, content: Buffer): Buffer {
  return Buffer.concat([Buffer.from([tag, 0x82]), sized(content, 2)]);
}

function certificatesOf(pem: string): Buffer[] {
  const blocks = pem.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [];
  return blocks.map((block) =>
    Buffer.concat([sized(Buffer.from('X.509'), 2), sized(new X509Certificate(block).raw, 4)]),
  );
}

function protectedKey(pem: string, password: Buffer): Buffer {
  const plain = createPrivateKey(pem).export({ type: 'pkcs8', format: 'der' });
  const salt = randomBytes(SHA1_BYTES);
  let pad: Buffer = salt;
  const masked = plain.map((byte, index) => {
    if (index % SHA1_BYTES === 0) pad = sha1(password, pad);
    return byte ^ pad.readUInt8(index % SHA1_BYTES);
  });
  const data = der(DER_OCTET_STRING, Buffer.concat([salt, masked, sha1(password, plain)]));
  return der(DER_SEQUENCE, Buffer.concat([KEY_PROTECTOR, data]));
}

function entry(tag: number, alias: string, ...content: Buffer[]): Buffer {
  return Buffer.concat([integer(tag, 4), sized(Buffer.from(alias), 2), integer(Date.now(), 8), ...content]);
}

function store(entries: Buffer[], password: Buffer): Buffer {
  const body = Buffer.concat([HEADER, integer(entries.length, 4), ...entries]);
  return Buffer.concat([body, sha1(password, INTEGRITY_PHRASE, body)]);
}

/** A certificate with an RSA key as Java key stores, under the file names and aliases that cert-manager uses. */
export function javaKeyStores(
  pem: { cert: string; key: string; ca: string },
  passwordText: string,
): { 'keystore.jks': Buffer; 'truststore.jks': Buffer } {
  const password = Buffer.from(passwordText, 'utf16le').swap16();
  const chain = certificatesOf(pem.cert);
  const key = sized(protectedKey(pem.key, password), 4);
  const trusted = certificatesOf(pem.ca).map((certificate, index) =>
    entry(TRUSTED_ENTRY, index === 0 ? 'ca' : `ca-${index}`, certificate),
  );
  return {
    'keystore.jks': store(
      [entry(KEY_ENTRY, 'certificate', key, integer(chain.length, 4), ...chain)],
      password,
    ),
    'truststore.jks': store(trusted, password),
  };
}
