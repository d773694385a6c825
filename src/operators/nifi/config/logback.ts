import { element, toXml, type XmlElement } from '../../../index.ts';

const LINE = '%date %level [%thread] %logger{40} %msg%n';

/** Writes logs/nifi-<name>.log, where sidecars expect it. */
function file(name: string, pattern = LINE): XmlElement {
  const stem = `\${org.apache.nifi.bootstrap.config.log.dir:-logs}/nifi-${name}`;
  const rolling = [
    element('fileNamePattern', `${stem}_%d.%i.log`),
    element('maxFileSize', '100MB'),
    element('maxHistory', 30),
    element('totalSizeCap', '1GB'),
  ];
  return element(
    'appender',
    [
      element('file', `${stem}.log`),
      element('rollingPolicy', rolling, {
        class: 'ch.qos.logback.core.rolling.SizeAndTimeBasedRollingPolicy',
      }),
      element('encoder', [element('pattern', pattern)]),
    ],
    { name, class: 'ch.qos.logback.core.rolling.RollingFileAppender' },
  );
}

function route(name: string, ...appenders: string[]): XmlElement {
  const references = appenders.map((ref) => element('appender-ref', undefined, { ref }));
  return element('logger', references, { name: `org.apache.nifi.${name}`, additivity: false });
}

export function logback(): string {
  const chatty = [
    'org.apache.zookeeper',
    'org.apache.curator',
    'org.springframework',
    'org.glassfish.jersey',
  ];
  return toXml(
    element('configuration', [
      element('contextListener', [element('resetJUL', true)], {
        class: 'ch.qos.logback.classic.jul.LevelChangePropagator',
      }),
      file('app'),
      file('user'),
      file('bootstrap'),
      file('request', '%msg%n'),
      element('appender', [element('encoder', [element('pattern', LINE)])], {
        name: 'console',
        class: 'ch.qos.logback.core.ConsoleAppender',
      }),
      ...['web.security', 'web.filter.RequestLogger', 'web.api.config', 'authorization'].map((name) =>
        route(name, 'user'),
      ),
      route('web.server.RequestLog', 'request'),
      ...['bootstrap', 'StdOut', 'StdErr'].map((name) => route(name, 'bootstrap', 'console')),
      ...chatty.map((name) => element('logger', undefined, { name, level: 'WARN' })),
      element('logger', undefined, { name: 'org.eclipse.jetty.annotations', level: 'ERROR' }),
      element('root', [element('appender-ref', undefined, { ref: 'app' })], { level: 'INFO' }),
    ]),
  );
}
