import { execFile } from 'node:child_process';
import { cpSync, existsSync, rmSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { beforeAll, test } from 'vitest';
import { dragonfly } from './fixtures.ts';
import { folderOf } from './scratch.ts';

const copy = folderOf();

async function sh(cwd: string, command: string) {
  const env = {
    ...process.env,
    npm_config_audit: 'false',
    npm_config_prefer_offline: 'true',
    NODE_OPTIONS: '',
  };
  const { stdout } = await promisify(execFile)('sh', ['-ec', command], { cwd, env }).catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`);
  });
  return stdout;
}

/** Packing builds, and would pull dist/ from under the other tests. */
beforeAll(async () => {
  const files = (await sh('.', 'git ls-files -z --cached --others --exclude-standard')).split('\0');
  for (const file of files.filter(existsSync)) cpSync(file, join(copy, file));
  await sh(
    copy,
    'git init -q && git add -A && git -c user.name=test -c user.email=test@example.com commit -qm copy',
  );
});

const newProject = () =>
  folderOf({ 'package.json': '{"type":"module"}', 'cache.json': JSON.stringify(dragonfly('cache')) });

test.concurrent('the tarball installs, and the project that its init makes passes its own test', async ({
  expect,
}) => {
  symlinkSync(resolve('node_modules'), join(copy, 'node_modules'));
  const home = newProject();
  await sh(copy, `npm pack --silent --pack-destination '${home}'`);
  await sh(home, 'npm install ./keelson-*.tgz');
  await sh(home, 'node_modules/.bin/keelson init proxy-operator --kind Proxy --group net.example.org');
  rmSync(join(home, 'node_modules'), { recursive: true });

  const project = join(home, 'proxy-operator');
  expect(await sh(project, 'npm install && npm test')).toMatch(/pass 2\b/);
  expect(await sh(project, 'npm run -s cli -- manifests --crds -o name')).toContain(
    'proxies.net.example.org',
  );

  cpSync('examples/valkey', join(project, 'src/valkey'), {
    recursive: true,
    filter: (path) => !path.includes('.test.'),
  });
  await sh(project, 'npm install @redis/client@6 && npx tsc');

  await sh(project, 'npm run -s build && rm -r node_modules');
  expect(await sh(project, 'node dist/main.js --help')).toMatch(/status.*render.*manifests/s);
  expect(await sh(project, 'node dist/main.js render -f example.yaml -o name')).toContain(
    'deployment.apps/hello',
  );
});

test.concurrent('the package installs from a git URL, and runs under both its names', async ({ expect }) => {
  const home = newProject();
  await sh(home, `npm install 'git+file://${copy}'`);
  for (const name of ['keelson', 'kubectl-keelson']) {
    expect(await sh(home, `node_modules/.bin/${name} render -f cache.json -o name`)).toContain(
      'statefulset.apps/cache',
    );
  }
});

test.concurrent('init refuses a build that has no types, with which the project would not compile', async ({
  expect,
}) => {
  const clone = folderOf();
  for (const part of ['package.json', 'LICENSE', 'dist', 'docs', 'templates'])
    cpSync(part, join(clone, part), { recursive: true, filter: (path) => path !== 'dist/types' });

  await expect(sh(clone, 'node dist/keelson.js init project')).rejects.toThrow('npm run build');

  expect(existsSync(join(clone, 'project'))).toBe(false);
});
