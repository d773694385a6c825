import { createHash, createPrivateKey, X509Certificate } from 'node:crypto';

const sha1 = (...parts: Buffer[]) => createHash('sha1').update(Buffer.concat(parts)).digest();

function recoverKey(der: Buffer, password: Buffer) {
  // Two headers of four bytes and the algorithm's 16 come before the salt.
  const [salt, masked, check] = [der.subarray(24, 44), der.subarray(44, -20), der.subarray(-20)];
  const pads: Buffer[] = [salt];
  while (20 * (pads.length - 1) < masked.length) pads.push(sha1(password, pads.at(-1)!));
  const pad = Buffer.concat(pads.slice(1));
  const key = Buffer.from(masked.map((byte, index) => byte ^ pad[index]!));
  if (!sha1(password, key).equals(check)) throw new Error('Cannot recover key');
  return createPrivateKey({ key, format: 'der', type: 'pkcs8' }).export({ format: 'pem', type: 'pkcs8' });
}

/** Reads a JKS file as the JDK does, into PEM. */
export function readKeyStore(file: Buffer, passwordText: string) {
  const password = Buffer.from(passwordText, 'utf16le').swap16();
  if (!sha1(password, Buffer.from('Mighty Aphrodite'), file.subarray(0, -20)).equals(file.subarray(-20))) {
    throw new Error('Keystore was tampered with, or password was incorrect');
  }
  let at = 8;
  const take = (length: number) => {
    at += length;
    return file.subarray(at - length, at);
  };
  const int = () => take(4).readUInt32BE();
  const skipText = () => take(take(2).readUInt16BE());
  const store = { key: '', certificates: '' };
  for (let entries = int(); entries > 0; entries--) {
    const isKey = int() === 1;
    skipText();
    take(8);
    if (isKey) store.key = String(recoverKey(take(int()), password));
    for (let chain = isKey ? int() : 1; chain > 0; chain--) {
      skipText();
      store.certificates += new X509Certificate(take(int())).toString();
    }
  }
  return store;
}
