import { literalProperties, type Properties } from './properties.ts';

/** Users mount their claims by these paths, so they are NiFiKop's. `..` is /opt/nifi. */
const locations = {
  'nifi.flowfile.repository.directory': '../flowfile_repository',
  'nifi.content.repository.directory.default': '../content_repository',
  'nifi.provenance.repository.directory.default': '../provenance_repository',
  'nifi.database.directory': '../data/database_repository',
  'nifi.templates.directory': '../data/templates',
  'nifi.flow.configuration.archive.dir': '../data/archive/',
};

/** A claim may hide the image's conf folder, so all that NiFi has no default for is spelt out. */
const installation = {
  'nifi.authorizer.configuration.file': './conf/authorizers.xml',
  'nifi.login.identity.provider.configuration.file': './conf/login-identity-providers.xml',
  'nifi.state.management.configuration.file': './conf/state-management.xml',
  'nifi.state.management.embedded.zookeeper.properties': './conf/zookeeper.properties',
  'nifi.state.management.embedded.zookeeper.start': false,
  'nifi.state.management.provider.local': 'local-provider',
  'nifi.nar.library.directory': './lib',
  'nifi.nar.working.directory': './work/nar/',
  'nifi.documentation.working.directory': './work/docs/components',
  'nifi.web.jetty.working.directory': './work/jetty',
  'nifi.python.command': 'python3',
  'nifi.python.framework.source.directory': './python/framework',
  'nifi.python.extensions.source.directory.default': './python/extensions',
  'nifi.python.working.directory': './work/python',
  'nifi.python.max.processes': 100,
  'nifi.python.max.processes.per.extension.type': 10,
  'nifi.h2.url.append': ';LOCK_TIMEOUT=25000;WRITE_DELAY=0;AUTO_SERVER=FALSE',
  'nifi.sensitive.props.provider': 'BC',
};

/** What is kept, and for how long, stays as it is for a cluster that is taken over. */
const retention = {
  'nifi.flow.configuration.archive.enabled': true,
  'nifi.flow.configuration.archive.max.time': '30 days',
  'nifi.flow.configuration.archive.max.storage': '500 MB',
  'nifi.content.claim.max.appendable.size': '1 MB',
  'nifi.content.repository.archive.enabled': true,
  'nifi.content.repository.archive.max.retention.period': '3 days',
  'nifi.content.repository.archive.max.usage.percentage': '85%',
  'nifi.provenance.repository.implementation': 'org.apache.nifi.provenance.WriteAheadProvenanceRepository',
  'nifi.provenance.repository.max.storage.time': '10 days',
  'nifi.provenance.repository.rollover.time': '30 secs',
  'nifi.provenance.repository.rollover.size': '100 MB',
  'nifi.provenance.repository.compress.on.rollover': true,
  'nifi.provenance.repository.index.shard.size': '500 MB',
  'nifi.provenance.repository.indexed.fields': 'EventType, FlowFileUUID, Filename, ProcessorID, Relationship',
  'nifi.components.status.repository.buffer.size': 1440,
  'nifi.components.status.snapshot.frequency': '1 min',
};

const behaviour = {
  'nifi.flowcontroller.autoResumeState': true,
  'nifi.flowcontroller.graceful.shutdown.period': '10 sec',
  'nifi.flowservice.writedelay.interval': '500 ms',
  'nifi.administrative.yield.duration': '30 sec',
  'nifi.bored.yield.duration': '10 millis',
  'nifi.ui.autorefresh.interval': '30 sec',
  'nifi.content.viewer.url': '../nifi-content-viewer/',
  'nifi.remote.input.http.enabled': true,
  'nifi.cluster.protocol.heartbeat.interval': '5 sec',
  'nifi.cluster.flow.election.max.wait.time': '1 mins',
  'nifi.cluster.node.event.history.size': 25,
};

export const nifiDefaults: Properties = literalProperties({
  ...locations,
  ...installation,
  ...retention,
  ...behaviour,
});

/** The arguments keep NiFiKop's numbers, by which users override them. */
export function bootstrapDefaults(heap: string): Properties {
  return literalProperties({
    java: 'java',
    'lib.dir': './lib',
    'conf.dir': './conf',
    'graceful.shutdown.seconds': 20,
    'notification.services.file': './conf/bootstrap-notification-services.xml',
    'java.arg.1': '-Dorg.apache.jasper.compiler.disablejsr199=true',
    'java.arg.2': `-Xms${heap}`,
    'java.arg.3': `-Xmx${heap}`,
    'java.arg.4': '-Djava.net.preferIPv4Stack=true',
    'java.arg.5': '-Dsun.net.http.allowRestrictedHeaders=true',
    'java.arg.6': '-Djava.protocol.handler.pkgs=sun.net.www.protocol',
    'java.arg.14': '-Djava.awt.headless=true',
    'java.arg.15': '-Djava.security.egd=file:/dev/urandom',
  });
}

export const zookeeperDefaults: Properties = literalProperties({
  dataDir: './state/zookeeper',
  tickTime: 2000,
  initLimit: 10,
  syncLimit: 5,
  'autopurge.purgeInterval': 24,
  'autopurge.snapRetainCount': 30,
});
