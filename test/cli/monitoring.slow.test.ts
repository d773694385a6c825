import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { condaPrefix } from '../../src/sandbox/assets.ts';
import { run } from '../support/cli.ts';
import { dragonflyStandIn, test } from '../support/index.ts';
import { dragonfly, keelson, operatorOn } from './fixtures.ts';
import { folderOf } from './scratch.ts';

const tool = async (name: string) => join(await condaPrefix(['prometheus', 'lua']), 'bin', name);
const printed = async (flag: string) =>
  JSON.parse((await keelson(['manifests', flag, '-o', 'json'])).stdout).items;

test.concurrent('Prometheus fills every panel, and raises the alerts that are due', async ({
  start,
  expect,
  onTestFinished,
}) => {
  const bed = await start({ programs: { dragonfly: dragonflyStandIn } });
  const operator = await operatorOn(bed, ['--operators', 'dragonfly']);
  const [, rules, board] = await printed('--monitoring');
  const config = {
    global: { scrape_interval: '250ms', evaluation_interval: '250ms' },
    rule_files: ['rules.yaml'],
    scrape_configs: [{ job_name: 'keelson', static_configs: [{ targets: [operator.host] }] }],
  };
  const cwd = folderOf({
    'prometheus.yml': JSON.stringify(config),
    'rules.yaml': JSON.stringify(rules.spec),
  });
  // The operator's port is ours on 127.0.0.1, and so as good as certain to be free on the next address.
  const address = operator.host.replace('127.0.0.1', '127.0.0.2');
  const prometheus = spawn(await tool('prometheus'), [`--web.listen-address=${address}`], {
    cwd,
    stdio: 'ignore',
  });
  onTestFinished(() => void prometheus.kill('SIGKILL'));
  const series = async (query: string): Promise<any[]> => {
    const answer: any = await (
      await fetch(`http://${address}/api/v1/query?${new URLSearchParams({ query })}`)
    ).json();
    expect(answer).toMatchObject({ status: 'success' });
    return answer.data.result;
  };
  const alerts = async () =>
    (await series('ALERTS')).map(({ metric }) => `${metric.alertname} ${metric.resource ?? ''}`);

  await bed.apply([dragonfly('invalid', { replicas: 1000 }), dragonfly('stuck', { image: 'nonexistent' })]);
  await bed.ready(await bed.apply(dragonfly('cache')));
  await bed.node.crash((await bed.list('Pod', 'role=master'))[0]!.metadata.name);
  for (const { title, targets } of JSON.parse(board.data['keelson.json']).panels) {
    await bed.eventually(async () => expect(await series(targets[0].expr), title).not.toEqual([]));
  }
  await bed.eventually(async () => expect(await alerts()).toContain('KeelsonResourceStalled invalid'));
  await bed.eventually(async () => expect((await alerts()).join()).not.toMatch(/cache|NoLeader/));
  operator.child.kill();
  await bed.eventually(async () => expect(await alerts()).toContain('KeelsonNoLeader '));
});

const conditions = (...types: string[]) =>
  `status = { observedGeneration = 2, conditions = { ${types.map((type) => `{ type = "${type}", status = "True" }`)} } }`;

test.concurrent.for([
  ['Progressing', 'metadata = { generation = 1 }'],
  ['Progressing', `metadata = { generation = 3 }, ${conditions('Ready')}`],
  ['Progressing', `metadata = { generation = 2 }, ${conditions('Reconciling')}`],
  ['Healthy', `metadata = { generation = 2 }, ${conditions('Ready')}`],
  ['Degraded', `metadata = { generation = 2 }, ${conditions('Stalled')}`],
  ['Suspended', 'metadata = { generation = 2, annotations = { ["keelson.dev/pause"] = "true" } }'],
])("Argo CD's health check says %s of { %s }", async ([health, object], { expect }) => {
  const [{ data }] = await printed('--argocd');
  const script = data['resource.customizations.health.dragonflydb.io_Dragonfly'];
  const input = `obj = { ${object} }\nprint((function() ${script} end)().status)`;
  expect((await run(await tool('lua'), ['-'], { input })).stdout.trim()).toBe(health);
});
