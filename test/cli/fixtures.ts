import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { afterAll } from 'vitest';
import { CLI, type RunOptions, run } from '../support/cli.ts';
import type { Bed } from '../support/index.ts';

/** Runs the built program with no cluster. */
export function keelson(args: string[], options: RunOptions = {}) {
  const env = { KUBECONFIG: '/dev/null', KUBERNETES_SERVICE_HOST: '', ...options.env };
  return run(process.execPath, [CLI, ...args], { ...options, env });
}

export function dragonfly(name: string, spec: object = {}) {
  return {
    apiVersion: 'dragonflydb.io/v1alpha1',
    kind: 'Dragonfly',
    metadata: { name },
    spec: { replicas: 2, ...spec },
  };
}

export function component(name: string, labels: object = {}) {
  const spec = { applicationImage: 'app', manageTLS: false };
  return { apiVersion: 'rc.app.stacks/v1', kind: 'RuntimeComponent', metadata: { name, labels }, spec };
}

const ends: (() => void)[] = [];
afterAll(() => {
  for (const end of ends) end();
});

/** Starts the built program, and leaves it running until the test file ends at the latest. */
export function background(kubeconfig: string, args: string[]) {
  const child = spawn(process.execPath, [CLI, ...args], { env: { ...process.env, KUBECONFIG: kubeconfig } });
  const output = { stdout: '', stderr: '' };
  for (const stream of ['stdout', 'stderr'] as const) {
    child[stream].setEncoding('utf8').on('data', (text) => {
      output[stream] += text;
    });
  }
  ends.push(() => child.kill('SIGKILL'));
  return { child, output, exited: once(child, 'close').then(([code]) => code) };
}

/** Starts `keelson run`, and resolves once it has logged `until`. */
export async function operatorOn(bed: Bed, args: string[], until = 'leading', kubeconfig = bed.kubeconfig) {
  const scope = args[0] === 'run' ? [] : ['run', '--watch-namespaces', bed.namespace];
  const started = background(kubeconfig, [...scope, ...args]);
  // A story that times out prints these.
  createInterface(started.child.stderr).on('line', (msg) =>
    bed.logs.push({ level: 0, time: Date.now(), msg }),
  );
  const logged = (message: string) =>
    bed.eventually(() => {
      const record = started.output.stderr.split('\n').find((line) => line.includes(`"msg":"${message}"`));
      if (!record) throw new Error(`"${message}" is not in its log:\n${started.output.stderr}`);
      return JSON.parse(record);
    });
  await logged(until);
  const { address, port } = await logged('starting');
  return { ...started, logged, host: `${address}:${port}` };
}
