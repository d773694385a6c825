import { type ChildProcess, type SpawnOptions, spawn } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { constants, tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Spawned } from './program.ts';

/**
 * Runs `command` if this process ends before it calls the returned function. A shell waits on a pipe that
 * only this process holds, so it works even after SIGKILL.
 */
export function ifOrphaned(command: string[]): () => void {
  const watchdog = spawn('sh', ['-c', 'read _ || exec "$@"', 'keelson-watchdog', ...command], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  watchdog.unref();
  watchdog.stdin.on('error', () => {});
  return () => watchdog.stdin.end('\n');
}

/** Signals a process and all that it started. */
export function signalGroup(child: ChildProcess, signal: NodeJS.Signals): void {
  if (child.pid === undefined) return;
  try {
    process.kill(-child.pid, signal);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
  }
}

/** Starts a process, in a group of its own, that cannot outlive this one. */
export function spawnOwned(command: string, args: string[], options: SpawnOptions): Spawned {
  const child = spawn(command, args, { ...options, detached: true });
  const release = child.pid && ifOrphaned(['sh', '-c', 'kill -s KILL -- "-$0"', String(child.pid)]);
  const exited = new Promise<number>((resolve) => {
    child.once('error', () => resolve(127));
    child.once('exit', (code, signal) => {
      signalGroup(child, 'SIGKILL');
      if (release) release();
      resolve(code ?? 128 + constants.signals[signal ?? 'SIGKILL']);
    });
  });
  return { child, exited };
}

export interface Scratch {
  path: string;
  remove(): Promise<void>;
}

/** A private temporary folder that cannot outlive this process. */
export function scratchFolder(): Scratch {
  const path = mkdtempSync(join(tmpdir(), 'keelson-'));
  // The pause lets the processes that write there die first.
  const release = ifOrphaned(['sh', '-c', 'sleep 1; rm -rf "$0"', path]);
  return { path, remove: () => rm(path, { recursive: true, force: true, maxRetries: 5 }).then(release) };
}
