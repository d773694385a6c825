import { randomUUID, X509Certificate } from 'node:crypto';
import type { Container } from '../../../src/sandbox/program.ts';
import { type Config, readConfig } from './config.ts';
import type { Tenants } from './tenants.ts';

const STATE = '../data/state/local/node-uuid';
const OFFLOAD_BATCH = 20;

/** One run of one NiFi process. */
export class NifiNode {
  readonly container: Container;
  readonly config: Config;
  readonly id: string;
  readonly name: string;
  tls?: { key: string; cert: string; ca: string };
  /** Whether it takes itself to be in the cluster, which it learns later than the coordinator. */
  connected = false;
  /** Set by a test: the others take none of its FlowFiles. */
  backPressure = false;
  /** Set by a test: it never says that its offload has ended, as seen of a real former coordinator. */
  forgetsToReport = false;
  /** Its processors, which an offload stops. */
  running = 1;
  #queued: number;

  constructor(container: Container) {
    this.container = container;
    this.config = readConfig(container);
    this.name = container.pod.spec.hostname!;
    this.id = this.config.read(STATE) ?? randomUUID();
    this.config.write(STATE, this.id);
    this.tls = this.config.loadTls?.();
    // A FlowFile needs both its record and its content.
    this.#queued = Math.min(
      ...this.config.repositories.map((folder) => Number(this.config.read(`${folder}/n`) ?? 0)),
    );
  }

  get alive() {
    return !this.container.stopping.aborted && !this.container.frozen;
  }

  get queued() {
    return this.#queued;
  }

  set queued(count: number) {
    this.#queued = count;
    for (const folder of this.config.repositories) this.config.write(`${folder}/n`, String(count));
  }

  get identity() {
    return this.config.identityOf(new X509Certificate(this.tls!.cert).subject);
  }

  get hasPolicies() {
    return !!this.tls && this.config.get('security.user.authorizer') !== 'single-user-authorizer';
  }

  seed(tenants: Tenants) {
    if (this.hasPolicies) tenants.seed(this.config.read('tmp/authorizers.xml')!);
  }

  canJoin(peer: NifiNode) {
    const trusts = (a: NifiNode, b: NifiNode) => {
      const leaf = new X509Certificate(b.tls!.cert);
      return leaf.verify(new X509Certificate(a.tls!.ca).publicKey) && !!leaf.checkHost(b.config.host);
    };
    const secure = this.tls && peer.tls ? trusts(this, peer) && trusts(peer, this) : this.tls === peer.tls;
    return secure && this.config.line === peer.config.line && this.config.cipher === peer.config.cipher;
  }

  /** Returns whether it reports the end. Like NiFi, it never gives up. */
  offloadSome(peers: NifiNode[]) {
    this.running = 0;
    for (const peer of this.backPressure ? [] : peers) {
      const batch = Math.min(this.queued, OFFLOAD_BATCH);
      peer.queued += batch;
      this.queued -= batch;
    }
    return this.queued === 0 && !this.forgetsToReport;
  }
}
