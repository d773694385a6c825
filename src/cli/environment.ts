import { type Command, InvalidArgumentError, Option } from 'commander';
import type { Operator } from '../engine/operator.ts';
import type { Environment } from '../engine/options.ts';
import type { Labels } from '../kube/object.ts';
import { commaList, dnsLabels } from './flags.ts';
import type { Product } from './product.ts';

/** The administrator's choices, which `run`, `plan`, `render` and `manifests` all take. */
export interface EnvironmentFlags {
  operators?: string[];
  allowExec?: boolean;
  option?: Record<string, string>;
  sharedNamespaces?: string[];
  operatorNamespace?: string;
}

function keyValue(pair: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, key, value = ''] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
  if (!key) throw new InvalidArgumentError('Give it as key=value.');
  return { ...earlier, [key]: value };
}

/** Adds the flags of `EnvironmentFlags`, but for those named in `except`. */
export function addEnvironmentFlags(command: Command, ...except: (keyof EnvironmentFlags)[]): Command {
  const options = [
    new Option('--operators <names>', 'only these operators').argParser(commaList),
    new Option('--allow-exec', 'turn on the kinds that run commands in pods'),
    new Option('--option <key=value>', "an operator's setting; may be repeated").argParser(keyValue),
    new Option('--shared-namespaces <names>', 'namespaces that any resource may refer to').argParser(
      dnsLabels,
    ),
    new Option('--operator-namespace <name>', "where the operator's pods run, for network policies"),
  ];
  for (const option of options) {
    if (!except.some((name) => name === option.attributeName()))
      command.addOption(option.helpGroup('Operator:'));
  }
  return command;
}

/** The labels of the pods that run the product. */
export function podLabels(product: Product): Labels {
  return { 'app.kubernetes.io/name': product.name };
}

export function environmentOf(product: Product, flags: EnvironmentFlags): Environment {
  const { option: options, sharedNamespaces, operatorNamespace: namespace } = flags;
  return {
    options,
    sharedNamespaces,
    operatorPods: namespace ? { namespace, labels: podLabels(product) } : undefined,
  };
}

/** A kind that is turned off still gets a status that says so. */
function withoutExec(operator: Operator): Operator {
  const reason = 'running commands in pods is turned off; an administrator can turn it on with --allow-exec';
  const { name, api, labels } = operator;
  return { name, api, labels, produces: [], render: (_, inputs) => inputs.reject('spec', reason) };
}

/** The operators that the flags turn on; at least those of `groups`, if it is given. */
export async function operatorsOf(
  product: Product,
  flags: EnvironmentFlags,
  groups?: string[],
): Promise<Operator[]> {
  const all = await product.operators(flags.operators ? undefined : groups);
  const names = [...new Set(all.map(({ name }) => name))];
  const unknown = flags.operators?.find((name) => !names.includes(name));
  if (unknown) throw new Error(`there is no operator "${unknown}"; choose from: ${names.join(', ')}`);
  return all
    .filter(({ name }) => flags.operators?.includes(name) ?? true)
    .map((operator) => (operator.task?.exec && !flags.allowExec ? withoutExec(operator) : operator));
}
