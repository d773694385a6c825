import type { Servers } from '../servers.ts';
import { broker } from './broker.ts';
import { StandIn, type World } from './server.ts';

export function standIns(): Servers {
  const world: World = { servers: new Set(), databases: new Map() };
  const serving = (clusterId: string) =>
    [...world.servers].filter((server) => server.serving && server.flags.cluster_id === clusterId);
  const serverOf = (clusterId: string, channel: string) => {
    const server = serving(clusterId).find((each) => each.handles(channel));
    if (!server) throw new Error(`no server answers for ${channel}`);
    return server;
  };
  return {
    programs: {
      'nats-streaming': (container) => new StandIn(container, world).run(),
      'nats-core': broker((subject, id) => {
        const [, clusterId = '', change = ''] = /^_STAN\.raft\.(.+)\.node\.(add|remove)$/.exec(subject) ?? [];
        return serving(clusterId)[0]?.changeVoters(change, id);
      }),
    },
    client: (_, clusterId) => ({
      async publish(channel, text) {
        if (!serverOf(clusterId, channel).publish({ channel, text })) throw new Error('leadership lost');
      },
      async read(channel) {
        const { messages } = serverOf(clusterId, channel);
        return messages.filter((message) => message.channel === channel).map(({ text }) => text);
      },
      close() {},
    }),
  };
}
