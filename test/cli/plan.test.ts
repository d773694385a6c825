import { describe } from 'vitest';
import { dragonfly } from '../../src/operators/dragonfly/index.ts';
import { runtimeComponent } from '../../src/operators/runtime-component/index.ts';
import { test } from '../support/index.ts';

const shop = (spec: object) => ({
  apiVersion: 'rc.app.stacks/v1',
  kind: 'RuntimeComponent',
  metadata: { name: 'shop' },
  spec: { applicationImage: 'shop:1', replicas: 2, manageTLS: false, ...spec },
});

describe.concurrent('keelson plan', () => {
  test('with the operator stopped, it shows the diff and the cause of each restart, and stores nothing', async ({
    start,
    expect,
  }) => {
    const bed = await start({ operators: [runtimeComponent] });
    await bed.apply(shop({}));
    await bed.ready('RuntimeComponent/shop');
    await bed.operator.stop();
    const plan = (spec: object, ...flags: string[]) =>
      bed.cli(['plan', '-f', '-', ...flags], { input: JSON.stringify(shop(spec)) });
    const change = { applicationImage: 'shop:2', service: { type: 'NodePort' }, replcas: 3 };

    const [same, text, json, harmless, invalid] = await Promise.all([
      bed.cli(['plan', 'runtimecomponent']),
      plan(change),
      plan(change, '-o', 'json', '--fail-on-disruption'),
      plan({ service: change.service }, '--fail-on-disruption'),
      plan({ replicas: 'many' }),
    ]);

    expect([same, text, json, harmless, invalid].map(({ code }) => code)).toEqual([0, 1, 3, 0, 2]);
    expect(text.stdout).toContain(
      'spec.template.spec.containers.app.image\n        - shop:1\n        + shop:2',
    );
    expect(text.stdout).toContain('ignored: spec.replcas: unknown field; did you mean replicas?');
    const pods = (await bed.list('Pod')).map(({ metadata }) => ({
      pod: metadata.name,
      causes: ['spec.applicationImage'],
    }));
    expect(JSON.parse(json.stdout).resources[0].restarts).toEqual(pods);
    expect(invalid.stdout).toContain('invalid: spec.replicas');
    expect(await bed.writes({ userAgent: 'keelson-cli' })).toEqual([]);
  });

  test('a Secret among the files is named as a cause, and its value is not shown', async ({
    start,
    expect,
  }) => {
    const bed = await start({ operators: [dragonfly] });
    const files = (password: string) => [
      { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'auth' }, stringData: { password } },
      {
        apiVersion: 'dragonflydb.io/v1alpha1',
        kind: 'Dragonfly',
        metadata: { name: 'cache' },
        spec: { replicas: 1, authentication: { passwordFromSecret: { name: 'auth', key: 'password' } } },
      },
    ];
    await bed.apply(files('first-password'));
    await bed.ready('Pod/cache-0');
    const plan = (password: string) =>
      bed.cli(['plan', '-f', '-'], {
        input: JSON.stringify({ apiVersion: 'v1', kind: 'List', items: files(password) }),
      });

    const [same, changed] = await Promise.all([plan('first-password'), plan('second-password')]);
    expect(same.code).toBe(0);
    expect(changed.stdout).toContain('restart cache-0, for Secret/auth');
    expect(changed.stdout).toContain('cache-0 is the only member of its group');
    expect(changed.stdout).not.toMatch(/-password/);
  });

  test('a certificate that is due is named as the cause, and a harmless change beside it is not', async ({
    start,
    expect,
  }) => {
    const bed = await start({ operators: [runtimeComponent] });
    await bed.apply(shop({ manageTLS: true }));
    await bed.ready('RuntimeComponent/shop');
    await bed.operator.stop();
    const [pod] = await bed.list('Pod');
    const secret = `Secret/${pod!.spec.volumes.find(({ secret }) => secret).secret.secretName}`;
    await bed.patch(secret, { stringData: { 'tls.crt': 'unreadable' } });

    const input = JSON.stringify(shop({ manageTLS: true, service: { type: 'NodePort' } }));
    const { stdout } = await bed.cli(['plan', '-f', '-'], { input });

    expect(stdout).toContain(`restart ${pod!.metadata.name}, for ${secret}\n`);
  });
});
