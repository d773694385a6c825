import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Operator } from '../engine/operator.ts';
import type { EngineOptions } from '../engine/options.ts';
import { messageOf } from '../kube/errors.ts';
import { kinds } from '../kube/kinds.ts';
import type { Condition } from '../kube/object.ts';
import { type Access, connectionTo, writeKubeconfig } from '../sandbox/access.ts';
import { Admission, type AdmissionRequest } from '../sandbox/admission.ts';
import { AuditLog, type Write } from '../sandbox/audit.ts';
import { eventually } from '../sandbox/eventually.ts';
import type { SimulatedNode } from '../sandbox/node/node.ts';
import { type LogRecord, OPERATOR_AGENT, OperatorProcess } from './operator-process.ts';
import { type PodRecord, recordPods } from './pod-record.ts';
import { describeScene } from './report.ts';
import { userFor } from './rights.ts';
import { type Live, type Ref, User } from './user.ts';

/** Whatever runs a testbed's pods. */
export interface PodRunner {
  logs(pod: string): string[] | Promise<string[]>;
  stop(): Promise<void>;
}

export interface OperatorOptions {
  operators?: Operator[];
  engine?: Partial<EngineOptions>;
}

interface WriteFilter {
  dryRuns?: boolean;
  userAgent?: string;
  /** Goes by when a write arrived, since one is logged only after other clients can see its effect. */
  since?: Temporal.Instant;
}

export interface Refusal {
  /** The plural, such as `services`, or with a subresource, such as `pods/eviction`. */
  resource: string;
  /** Creates, updates and deletes by default. A patch or an apply is a create or an update. */
  operations?: AdmissionRequest['operation'][];
  name?: string;
  message?: string;
}

/** One test's namespace, with a node and an operator of its own. */
export class Testbed<Node extends PodRunner = SimulatedNode> extends User {
  readonly access: Access;
  readonly node: Node;
  readonly operator: OperatorProcess;
  readonly admission: Admission;
  /** The path of an administrator's kubeconfig, with this namespace as its default. */
  readonly kubeconfig: string;
  readonly #operators: Operator[];
  readonly #audit: AuditLog;
  readonly #closed = new AbortController();

  constructor(access: Access, namespace: string, node: Node, { operators = [], engine }: OperatorOptions) {
    super(connectionTo(access, { namespace }));
    this.access = access;
    this.node = node;
    this.kubeconfig = writeKubeconfig(join(access.folder, `${namespace}.kubeconfig`), access, { namespace });
    this.admission = new Admission(access, this.client, namespace);
    this.operator = new OperatorProcess({
      options: async (overrides) => ({
        operators,
        connection: connectionTo(access, {
          namespace,
          user: await userFor(overrides.operators ?? operators, this),
        }),
        namespaces: [namespace],
        ...engine,
      }),
      writes: (since) => this.writes({ since }),
    });
    this.#operators = operators;
    this.#audit = new AuditLog(access, namespace);
  }

  get logs(): LogRecord[] {
    return this.operator.logs;
  }

  /** Calls `check` until it neither throws nor returns false. On time-out, the error describes the scene. */
  async eventually<T>(check: () => T | Promise<T>, timeoutMs?: number): Promise<Exclude<T, false>> {
    try {
      return await eventually(check, timeoutMs, this.#closed.signal);
    } catch (error) {
      if (error instanceof Error && !this.#closed.signal.aborted)
        error.message += `\n\n${await this.describe()}`;
      throw error;
    }
  }

  /** Waits for a condition of the resource's current generation. */
  async condition(ref: Ref, type: string, status = 'True', reason?: string): Promise<Condition> {
    return (await this.#awaitCondition(ref, { type, status, reason })).condition;
  }

  /** Waits until the resource's current generation is `Ready`. */
  async ready(ref: Ref, timeoutMs?: number): Promise<Live> {
    return (await this.#awaitCondition(ref, { type: 'Ready', status: 'True' }, timeoutMs)).object;
  }

  stalled(ref: Ref, reason?: string): Promise<Condition> {
    return this.condition(ref, 'Stalled', 'True', reason);
  }

  /** Waits until there is no object of this name. */
  async gone(ref: Ref): Promise<void> {
    await this.eventually(async () => {
      const object = await this.find(ref);
      if (object) throw new Error(`${object.kind}/${object.metadata.name} still exists.`);
    });
  }

  /** The operator's writes in this namespace, refused ones included, from the API server's audit log. */
  async writes({ dryRuns = false, userAgent = OPERATOR_AGENT, since }: WriteFilter = {}): Promise<Write[]> {
    return (await this.#audit.writes())
      .filter((write) => write.userAgent.startsWith(userAgent) && (dryRuns || !write.dryRun))
      .filter(({ at }) => !since || Temporal.Instant.compare(at, since) >= 0);
  }

  async writesDuring(action: () => unknown, filter?: WriteFilter): Promise<Write[]> {
    const since = Temporal.Now.instant();
    await action();
    return this.writes({ ...filter, since });
  }

  /** Throws if the operator writes anything, even as a dry run, in the next `ms`. */
  async quiet(ms = 1500): Promise<void> {
    const writes = await this.writesDuring(() => sleep(ms), { dryRuns: true });
    if (writes.length === 0) return;
    const lines = writes.map(
      ({ verb, resource, name, subresource = '' }) => `${verb} ${resource}/${name} ${subresource}`,
    );
    throw new Error(
      `The operator should be at rest, but wrote:\n${lines.join('\n')}\n\n${await this.describe()}`,
    );
  }

  /** Has admission refuse matching writes, whoever makes them, until the returned function is called. */
  refuse({ resource, operations, name, message = 'refused by policy' }: Refusal): Promise<() => void> {
    return this.admission.add((request) => {
      const target = [request.resource.resource, request.subResource].filter(Boolean).join('/');
      const matches = target === resource && (!name || name === request.name);
      return matches && (operations?.includes(request.operation) ?? true) ? { refuse: message } : undefined;
    });
  }

  /** Has admission give a class to each Service that becomes a LoadBalancer, as cloud controllers do. */
  setLoadBalancerClass(value: string): Promise<() => void> {
    return this.admission.add(({ object, oldObject }) => {
      const [now, before] = [object, oldObject].map((service) => (service as Live | null)?.spec);
      if (now?.type !== 'LoadBalancer' || now.loadBalancerClass || before?.type === 'LoadBalancer') return;
      return { patch: [{ op: 'add', path: '/spec/loadBalancerClass', value }] };
    });
  }

  recordPods(labelSelector?: string): Promise<PodRecord> {
    return recordPods(this.client, {
      namespaces: [this.namespace],
      labelSelector,
      signal: this.#closed.signal,
    });
  }

  /** The resources' conditions, the pods with their logs, and the end of the operator's log. */
  async describe(): Promise<string> {
    try {
      const resources = await Promise.all(
        this.#operators.map(({ api }) => this.list(`${api.kind}.${api.group}`)),
      );
      const pods = (await this.client.list(kinds.Pod, { namespace: this.namespace })).slice(0, 20);
      const logged = pods.map(async (pod) => ({ pod, log: await this.node.logs(pod.metadata.name) }));
      return describeScene({ resources: resources.flat(), pods: await Promise.all(logged), logs: this.logs });
    } catch (error) {
      return `The namespace cannot be described: ${messageOf(error)}`;
    }
  }

  /** Stops the operator and the pods. The objects stay, since deleting a namespace takes seconds. */
  override async close(): Promise<void> {
    if (this.#closed.signal.aborted) return;
    this.#closed.abort();
    await this.operator.close();
    await this.admission.stop();
    await this.node.stop();
    await super.close();
  }

  #awaitCondition(
    ref: Ref,
    wanted: Condition,
    timeoutMs?: number,
  ): Promise<{ object: Live; condition: Condition }> {
    return this.eventually(async () => {
      const object = await this.get(ref);
      const { observedGeneration, conditions = [] } = object.status ?? {};
      const { type, status, reason } = wanted;
      const condition = (conditions as Condition[]).find(
        (held) => held.type === type && held.status === status && (!reason || held.reason === reason),
      );
      const current = object.kind === 'Pod' || observedGeneration === object.metadata.generation;
      if (condition && current) return { object, condition };
      throw new Error(
        `${object.kind}/${object.metadata.name} did not reach ${type}=${status} ${reason ?? ''}`,
      );
    }, timeoutMs);
  }
}
