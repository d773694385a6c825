import { realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { build } from 'esbuild';
import { findProgram } from '../../../src/sandbox/assets.ts';
import type { Image } from './image.ts';

export const BUSYBOX = 'localhost/busybox:1';
export const CLICKHOUSE = 'localhost/clickhouse-server:18.16';
export const DRAGONFLY = 'localhost/dragonfly:stand-in';
export const KEELSON = 'localhost/keelson:test';
export const ZOOKEEPER = 'localhost/zookeeper:3.8';

/** Serves /data on port 8080, and stops when asked to. */
export function busyboxImage(): Image {
  return {
    names: [BUSYBOX],
    entrypoint: ['catatonit', '--'],
    cmd: ['httpd', '-f', '-p', '8080', '-h', '/data'],
    programs: ['/usr/bin/catatonit'],
    folders: ['/data'],
  };
}

/** From Debian's clickhouse-server and clickhouse-client. */
export function clickhouseImage(): Image {
  return {
    names: [CLICKHOUSE],
    entrypoint: ['clickhouse-server', '--config-file=/etc/clickhouse-server/config.xml'],
    programs: ['/usr/sbin/clickhouse-server', '/usr/bin/clickhouse-client'],
    copy: {
      '/etc/clickhouse-server': '/etc/clickhouse-server',
      '/usr/share/zoneinfo/UTC': '/usr/share/zoneinfo/UTC',
      '/etc/localtime': '/usr/share/zoneinfo/UTC',
    },
    env: { TZ: 'UTC' },
    folders: ['/var/lib/clickhouse', '/var/log/clickhouse-server'],
  };
}

/** One server on port 2181, from Debian's zookeeper. `zk deleteall /path` runs its shell. */
export function zookeeperImage(): Image {
  const home = dirname(dirname(realpathSync('/usr/bin/java')));
  const jars =
    `zookeeper zookeeper-jute slf4j-api slf4j-simple metrics-core snappy-java commons-io commons-cli
    netty-buffer netty-common netty-handler netty-transport`.split(/\s+/);
  const java = [
    `${home}/bin/java`,
    '-Xmx128m',
    '-XX:TieredStopAtLevel=1',
    '-XX:+UseSerialGC',
    '-cp',
    '/zk/*',
  ];
  return {
    names: [ZOOKEEPER],
    entrypoint: [
      ...java,
      '-Dzookeeper.admin.enableServer=false',
      'org.apache.zookeeper.server.ZooKeeperServerMain',
    ],
    cmd: ['2181', '/tmp/zk'],
    programs: [`${home}/bin/java`, `${home}/lib/server/libjvm.so`],
    copy: {
      [`${home}/lib`]: `${home}/lib`,
      [`${home}/conf`]: `${home}/conf`,
      ...Object.fromEntries(jars.map((jar) => [`/zk/${jar}.jar`, `/usr/share/java/${jar}.jar`])),
    },
    write: {
      '/usr/bin/zk': `#!/bin/sh\nset -f\nexec ${java.join(' ')} org.apache.zookeeper.ZooKeeperMain "$@"\n`,
    },
  };
}

/** The sandbox's stand-in for Dragonfly, with the tools that the real image has for probes and hooks. */
export async function dragonflyImage(): Promise<Image> {
  const valkey = await findProgram('valkey-server');
  const { outputFiles } = await build({
    entryPoints: ['src/sandbox/dragonfly/main.ts'],
    bundle: true,
    format: 'esm',
    platform: 'node',
    write: false,
  });
  return {
    names: [DRAGONFLY],
    entrypoint: ['node', '/dragonfly.mjs'],
    programs: [process.execPath, valkey, join(dirname(valkey), 'redis-cli')],
    write: {
      '/dragonfly.mjs': outputFiles[0]!.text,
      '/usr/local/bin/healthcheck.sh': 'redis-cli -p "$HEALTHCHECK_PORT" PING\n',
    },
    folders: ['/data'],
  };
}

/** The built program, laid out and run as the Dockerfile has it. */
export function keelsonImage(): Image {
  return {
    names: [KEELSON],
    entrypoint: ['node', '/app/dist/keelson.js'],
    user: '65532:65532',
    programs: [process.execPath],
    copy: { '/app/dist': 'dist', '/app/package.json': 'package.json' },
  };
}
