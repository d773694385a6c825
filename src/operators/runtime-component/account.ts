import { type Field, type KubeObject, type k8s, kinds } from '../../index.ts';
import { type Component, commaSeparated, headOf, liveOf } from './component.ts';

export interface Account {
  name: string;
  objects: KubeObject[];
  /** The names in `spec.pullSecret`. */
  pullSecrets: string[];
  /** For the pods, where the account is not ours to change. */
  imagePullSecrets?: k8s.V1LocalObjectReference[];
}

/** Tells our entries in the account's pull secrets from others', since the list is written as a whole. */
const ADDED = 'rc.app.stacks/pull-secrets';

function pullSecretsOf(account: KubeObject | undefined): string[] {
  return ((account?.imagePullSecrets ?? []) as { name: string }[]).map(({ name }) => name);
}

function references(names: string[]): k8s.V1LocalObjectReference[] {
  return [...new Set(names)].map((name) => ({ name }));
}

function ownAccount(component: Component, pullSecrets: string[]): KubeObject {
  const live = liveOf(component, kinds.ServiceAccount);
  const recorded = component.resource.status?.references as { saPullSecretName?: string } | undefined;
  const added = commaSeparated(live?.metadata.annotations?.[ADDED] ?? recorded?.saPullSecretName);
  const kept = pullSecretsOf(live).filter((name) => pullSecrets.includes(name) || !added.includes(name));
  const all = references([...kept, ...pullSecrets]);
  return {
    ...headOf(component, kinds.ServiceAccount, { annotations: { [ADDED]: pullSecrets.join() } }),
    imagePullSecrets: all.length > 0 || added.length > 0 ? all : undefined,
  };
}

function namedAccount({ spec, inputs }: Component, name: string, pullSecrets: string[]): Account {
  const field: Field = spec.serviceAccount ? 'spec.serviceAccount.name' : 'spec.serviceAccountName';
  const account = inputs.get(kinds.ServiceAccount, name);
  if (!account && inputs.serves(kinds.ServiceAccount)) {
    inputs.reject(field, `ServiceAccount/${name} does not exist; create it, or remove this field`);
  }
  const theirs = pullSecretsOf(account);
  if (!spec.serviceAccount?.skipPullSecretValidation && theirs[0]) inputs.secret({ name: theirs[0], field });
  // A pod that lists pull secrets gets none from its account.
  const imagePullSecrets = pullSecrets.length > 0 ? references([...pullSecrets, ...theirs]) : undefined;
  return { name, objects: [], pullSecrets, imagePullSecrets };
}

export function accountOf(component: Component): Account {
  const { spec, inputs, name } = component;
  const pullSecrets = commaSeparated(spec.pullSecret);
  for (const secret of pullSecrets) inputs.secret({ name: secret, field: 'spec.pullSecret' });
  if (spec.serviceAccount) {
    inputs.ignore('spec.serviceAccountName', 'spec.serviceAccount is set; use spec.serviceAccount.name');
  }
  const named = spec.serviceAccount ? spec.serviceAccount.name : spec.serviceAccountName;
  const namesOurs = named === name && liveOf(component, kinds.ServiceAccount);
  if (named && !namesOurs) return namedAccount(component, named, pullSecrets);
  inputs.ignore('spec.serviceAccount.skipPullSecretValidation', 'it applies only to an account of your own');
  return { name, objects: [ownAccount(component, pullSecrets)], pullSecrets };
}
