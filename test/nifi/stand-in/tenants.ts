import { randomUUID } from 'node:crypto';
import { checkRevision, refuse } from './refusal.ts';

type Tenant = { id: string; version: number; identity: string; users?: string[] };
type Policy = { id: string; version: number; action: string; resource: string; holders: string[] };

const idsOf = (list: { id: string }[] = []) => list.map(({ id }) => id);

/** Users, groups and policies, after NiFi's file-based providers and TenantsResource. */
export class Tenants {
  tenants: Tenant[] = [];
  policies: Policy[] = [];

  /** What the providers do on a node that has no policies yet. */
  seed(authorizers: string) {
    const values = (name: string) =>
      [...authorizers.matchAll(new RegExp(`<property name="${name}[^"]*">([^<]+)<`, 'g'))].map(
        (each) => each[1]!,
      );
    for (const identity of values('Initial User Identity')) this.#add(identity);
    const grant = (identity: string, ...paths: string[]) => {
      const user = this.find(identity) ?? refuse(500, `Unable to locate ${identity} to seed policies`);
      for (const [action, resource] of paths.map((path) => path.split(/(?=\/)/) as [string, string])) {
        (this.#policy(action, resource) ?? this.#addPolicy(action, resource, [])).holders.push(user.id);
      }
    };
    const both = ['/tenants', '/policies', '/controller'].flatMap((each) => [`read${each}`, `write${each}`]);
    for (const admin of values('Initial Admin Identity')) {
      grant(admin, 'read/flow', 'write/restricted-components', ...both);
    }
    for (const node of values('Node Identity')) grant(node, 'write/proxy');
  }

  find(identity: string) {
    return this.tenants.find((tenant) => tenant.identity === identity);
  }

  /** Such as `read/flow`. */
  allows(identity: string, path: string) {
    const user = this.find(identity);
    return !!user && this.#policiesOf(user).some(({ action, resource }) => action + resource === path);
  }

  serveTenants(method: string, kind: string, id: string | undefined, body: any, version: string | null) {
    const isGroup = kind === 'user-groups';
    const users = isGroup ? this.#known(idsOf(body?.component.users)) : undefined;
    if (method === 'GET') {
      const all = this.tenants.filter((tenant) => !!tenant.users === isGroup);
      return { [isGroup ? 'userGroups' : 'users']: all.map((tenant) => this.#entity(tenant)) };
    }
    if (method === 'POST') {
      if (body.revision?.version !== 0) refuse(400, 'A revision of 0 must be specified');
      return this.#entity(this.#add(body.component.identity, users));
    }
    const tenant = this.tenants.find((each) => each.id === id) ?? refuse(404, `Unable to find ${id}`);
    checkRevision(tenant, version ?? body?.revision?.version);
    if (method === 'PUT')
      return this.#entity(Object.assign(tenant, { identity: body.component.identity, users }));
    this.tenants = this.tenants.filter((each) => each !== tenant);
    for (const group of this.tenants) group.users &&= group.users.filter((each) => each !== id);
    for (const policy of this.policies) policy.holders = policy.holders.filter((each) => each !== id);
    return {};
  }

  servePolicies(method: string, [first, ...rest]: string[], body: any, root: string) {
    const holders = this.#known([...idsOf(body?.component.users), ...idsOf(body?.component.userGroups)]);
    let policy: Policy | undefined;
    if (method === 'GET') {
      const resource = `/${rest.join('/')}`;
      const inherited = resource.replace(/\/[\w-]+\/[\w-]+$/, `/process-groups/${root}`);
      policy = this.#policy(first!, resource) ?? this.#policy(first!, inherited);
    } else if (method === 'POST') {
      const { action, resource } = body.component;
      if (this.#policy(action, resource)) refuse(409, `Found multiple policies for '${resource}'`);
      policy = this.#addPolicy(action, resource, holders);
    } else {
      policy = this.policies.find(({ id }) => id === first) ?? refuse(404, 'Unable to find access policy');
      checkRevision(policy, body.revision?.version);
      policy.holders = holders;
    }
    const {
      id,
      version,
      action,
      resource,
      holders: ids,
    } = policy ?? refuse(404, 'Unable to find access policy');
    const side = (isGroup: boolean) =>
      this.tenants
        .filter((each) => ids.includes(each.id) && !!each.users === isGroup)
        .map(({ id }) => ({ id }));
    return {
      id,
      revision: { version },
      component: { action, resource, users: side(false), userGroups: side(true) },
    };
  }

  #known(ids: string[]) {
    return ids.every((id) => this.tenants.some((each) => each.id === id))
      ? ids
      : refuse(404, 'Unknown tenant');
  }

  #add(identity: string, users?: string[]) {
    if (this.find(identity)) refuse(409, `User/user group already exists with the identity '${identity}'.`);
    this.tenants.push({ id: randomUUID(), version: 1, identity, users });
    return this.tenants.at(-1)!;
  }

  #policy(action: string, resource: string) {
    return this.policies.find((policy) => policy.action === action && policy.resource === resource);
  }

  #addPolicy(action: string, resource: string, holders: string[]) {
    this.policies.push({ id: randomUUID(), version: 1, action, resource, holders });
    return this.policies.at(-1)!;
  }

  #policiesOf({ id }: Tenant) {
    const ids = [id, ...idsOf(this.tenants.filter((group) => group.users?.includes(id)))];
    return this.policies.filter(({ holders }) => holders.some((holder) => ids.includes(holder)));
  }

  #entity(tenant: Tenant) {
    const { id, version, identity, users } = tenant;
    const accessPolicies = this.#policiesOf(tenant).map(({ action, resource }) => ({
      component: { action, resource },
    }));
    return {
      id,
      revision: { version },
      component: { identity, accessPolicies, users: users?.map((id) => ({ id })) },
    };
  }
}
