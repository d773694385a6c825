import type { MemberStatus } from '../engine/status/format.ts';
import type { Report, State } from './report.ts';
import { paint, printable, type Style } from './terminal.ts';

interface Branch {
  text: string;
  children?: Branch[];
}

const STYLES: Record<State | MemberStatus['state'], Style> = {
  Ready: 'green',
  Healthy: 'green',
  Stalled: 'red',
  Unhealthy: 'red',
  Reconciling: 'yellow',
  Pending: 'yellow',
  Deleting: 'yellow',
  Deleted: 'dim',
  Outdated: 'yellow',
  Leaving: 'yellow',
  Paused: 'cyan',
  Stopped: 'cyan',
};

function linesOf({ text, children = [] }: Branch): string[] {
  return [
    ...text.split('\n'),
    ...children.flatMap((child, index) => {
      const [first, rest] = index === children.length - 1 ? ['└─ ', '   '] : ['├─ ', '│  '];
      return linesOf(child).map((line, number) => (number === 0 ? first : rest) + line);
    }),
  ];
}

function memberBranches(members: MemberStatus[]): Branch[] {
  const nameWidth = Math.max(...members.map(({ name }) => name.length));
  const roleWidth = Math.max(...members.map(({ role }) => (role ? role.length + 2 : 0)));
  const leaf = ({ name, role = '', state }: MemberStatus): Branch => ({
    text:
      printable(`${name.padEnd(nameWidth)}  ${role.padEnd(roleWidth)}`) +
      paint(STYLES[state] ?? 'dim', printable(state)),
  });
  return [...new Set(members.map(({ group }) => group))].flatMap((group) => {
    const children = members.filter((member) => member.group === group).map(leaf);
    return group ? [{ text: printable(group), children }] : children;
  });
}

/** One resource as a tree. `program` is the command that the hints start with. */
export function treeOf(report: Report, program: string, withNamespace: boolean): string {
  const { kind, namespace, name, state, reason, message, notHonored, approvals, members, objects } = report;
  const label = `${kind.toLowerCase()}/${name}`;
  const heading = [
    withNamespace && paint('dim', namespace),
    paint('bold', label),
    paint(STYLES[state], reason ? `${state} (${printable(reason)})` : state),
    printable(message),
  ];
  const children: Branch[] = [
    ...(notHonored && notHonored !== message
      ? [{ text: `${paint('yellow', 'not honored:')} ${printable(notHonored)}` }]
      : []),
    ...approvals
      .filter(({ id }) => !message.includes(id))
      .map(({ id, risk }) => ({
        text: `${paint('red', 'needs approval:')} ${printable(`${risk}\n${program} approve ${label} -n ${namespace} --step ${id}`)}`,
      })),
    ...(members.length > 0 ? [{ text: 'members', children: memberBranches(members) }] : []),
    ...(objects?.length ? [{ text: 'objects', children: objects.map((text) => ({ text })) }] : []),
  ];
  return `${linesOf({ text: heading.filter(Boolean).join('  '), children }).join('\n')}\n`;
}

/** One line that counts the resources in each state. */
export function summaryOf(reports: Report[], namespace: string | undefined): string {
  const place = namespace ? `namespace ${namespace}` : 'all namespaces';
  const counts = [...new Set(reports.map(({ state }) => state))].map(
    (state) => `${reports.filter((report) => report.state === state).length} ${state}`,
  );
  return `In ${place}: ${counts.join(', ') || 'no resources'}\n`;
}
