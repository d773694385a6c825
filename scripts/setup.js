// Makes a fresh clone ready: installs the dependencies if they are missing, and builds.
import { execSync } from 'node:child_process';
import { existsSync } from 'node:fs';

if (!existsSync('node_modules/.package-lock.json')) execSync('npm ci --ignore-scripts', { stdio: 'inherit' });
await import('./build.js');
