import { done, type Member, type Outcome, stalled, waiting } from '../../../index.ts';
import { mainContainer } from '../objects/container.ts';
import { ask, type Seen, type Shard } from './observe.ts';
import { refusal } from './server.ts';
import { sql } from './sql.ts';

/** The configuration may be meant for the release that it is about to get. */
function awaitsUpgrade({ outdated, name, pod }: Member, { settings }: Shard): boolean {
  return outdated && mainContainer(pod?.spec)?.image !== settings.hosts[name]?.image;
}

/** Done once a server has the current configuration. Reloading it at once also brings out what is wrong with it. */
export async function configured(member: Member, { server, current }: Seen, shard: Shard): Promise<Outcome> {
  if (current) return done;
  const error = await server.run(sql`SYSTEM RELOAD CONFIG`).catch(refusal);
  if (error) {
    if (awaitsUpgrade(member, shard)) return done;
    const remedy = 'mend spec.configuration; until then it keeps what it had, and no host is restarted';
    return stalled(
      'ConfigRejected',
      `${member.name} refuses its configuration (${error.message}); ${remedy}`,
    );
  }
  const again = await ask(member, shard);
  return typeof again !== 'string' && again.current
    ? done
    : waiting(`${member.name} has yet to load its configuration`);
}

/** The outcome that matters most among several. */
export function gravest(outcomes: Outcome[]): Outcome {
  return (
    outcomes.find(({ state }) => state === 'stalled') ??
    outcomes.find(({ state }) => state !== 'done') ??
    done
  );
}
