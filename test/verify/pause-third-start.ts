// Preloaded into an operator: its third process, the first after the two reference runs, hangs for a while.
import { subscribe } from 'node:diagnostics_channel';
import { appendFileSync, readFileSync } from 'node:fs';

const starts = new URL(import.meta.url).searchParams.get('starts')!;
appendFileSync(starts, '.');
let hangMs = readFileSync(starts).length === 3 ? 2000 : 0;
subscribe('undici:request:headers', () => {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, hangMs);
  hangMs = 0;
});
