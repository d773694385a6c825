import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';

export const CLI = fileURLToPath(new URL('../../dist/keelson.js', import.meta.url));

export interface RunOptions {
  input?: string;
  env?: NodeJS.ProcessEnv;
}

export interface Ran {
  code: number | null;
  stdout: string;
  stderr: string;
}

/** Runs a program to its end. Any exit status resolves. */
export function run(program: string, args: string[], { input, env }: RunOptions = {}): Promise<Ran> {
  return new Promise((resolve) => {
    const options = { env: { ...process.env, ...env }, timeout: 150_000, maxBuffer: 2 ** 26 };
    const child = execFile(program, args, options, (_, stdout, stderr) =>
      resolve({ code: child.exitCode, stdout, stderr }),
    );
    child.stdin?.on('error', () => {}).end(input);
  });
}
