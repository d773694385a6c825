import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type Server } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import type { Client } from '../kube/client.ts';
import { type Kind, kinds } from '../kube/kinds.ts';
import type { Json, KubeObject } from '../kube/object.ts';
import type { Access } from './access.ts';
import { eventually } from './eventually.ts';

export interface AdmissionRequest {
  uid: string;
  operation: 'CREATE' | 'UPDATE' | 'DELETE' | 'CONNECT';
  resource: { group: string; resource: string };
  subResource?: string;
  name?: string;
  userInfo: { username: string };
  object: KubeObject | null;
  oldObject: KubeObject | null;
  dryRun: boolean;
}

type Verdict = { refuse?: string; patch?: { op: string; path: string; value?: Json }[] } | undefined;

/** Refuses a request with a message, changes its object with a JSON patch, or lets it pass. It may take its time. */
export type AdmissionRule = (request: AdmissionRequest) => Verdict | Promise<Verdict>;

const WEBHOOKS: Kind = {
  apiVersion: 'admissionregistration.k8s.io/v1',
  kind: 'MutatingWebhookConfiguration',
  plural: 'mutatingwebhookconfigurations',
  clusterScoped: true,
};

/** A real admission webhook over one namespace, registered when it gets its first rule. */
export class Admission {
  readonly #access: Access;
  readonly #client: Client;
  readonly #namespace: string;
  readonly #rules = new Set<AdmissionRule>();
  #server?: Promise<Server>;
  #called = false;

  constructor(access: Access, client: Client, namespace: string) {
    this.#access = access;
    this.#client = client;
    this.#namespace = namespace;
  }

  /** Resolves, once the rule is in force, to a function that lifts it. */
  async add(rule: AdmissionRule): Promise<() => void> {
    this.#server ??= this.#register();
    await this.#server;
    this.#rules.add(rule);
    return () => void this.#rules.delete(rule);
  }

  async stop(): Promise<void> {
    const server = await this.#server;
    if (!server) return;
    await this.#client.delete(WEBHOOKS, { name: this.#namespace });
    server.close().closeAllConnections();
  }

  async #register(): Promise<Server> {
    const { ca, folder } = this.#access;
    const namespace = this.#namespace;
    // The API server's own certificate is good for its address, so the webhook borrows both.
    const { hostname } = new URL(this.#access.server);
    const tls = { cert: ca, key: readFileSync(join(folder, 'apiserver.key')) };
    const server = createServer(tls, (request, response) => {
      json(request)
        .then((review) => this.#review(review as { request: AdmissionRequest }))
        .then((answer) => response.end(JSON.stringify(answer)))
        .catch((error) => response.writeHead(500).end(String(error)));
    });
    server.keepAliveTimeout = 0;
    await once(server.listen(0, hostname), 'listening');
    const url = `https://${hostname}:${(server.address() as AddressInfo).port}`;
    await this.#client.create(WEBHOOKS, {
      apiVersion: WEBHOOKS.apiVersion,
      kind: WEBHOOKS.kind,
      metadata: { name: namespace },
      webhooks: [
        {
          name: 'sandbox.keelson.dev',
          clientConfig: { url, caBundle: btoa(ca) },
          namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } },
          rules: [
            {
              apiGroups: ['*'],
              apiVersions: ['*'],
              resources: ['*/*'],
              operations: ['*'],
              scope: 'Namespaced',
            },
          ],
          admissionReviewVersions: ['v1'],
          sideEffects: 'None',
          timeoutSeconds: 30,
        },
      ],
    });
    const probe = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { namespace, name: 'admission-probe' } };
    await eventually(() =>
      this.#client.create(kinds.ConfigMap, probe, { dryRun: true }).then(() => this.#called),
    );
    return server;
  }

  async #review({ request }: { request: AdmissionRequest }): Promise<object> {
    this.#called = true;
    const verdicts = await Promise.all([...this.#rules].map((rule) => rule(request)));
    const message = verdicts.find((verdict) => verdict?.refuse)?.refuse;
    const patch = verdicts.flatMap((verdict) => verdict?.patch ?? []);
    const change = { patchType: 'JSONPatch', patch: Buffer.from(JSON.stringify(patch)).toString('base64') };
    const outcome = message
      ? { allowed: false, status: { code: 403, message } }
      : { allowed: true, ...(patch.length > 0 && change) };
    return {
      apiVersion: 'admission.k8s.io/v1',
      kind: 'AdmissionReview',
      response: { uid: request.uid, ...outcome },
    };
  }
}
