import { rmSync } from 'node:fs';
import { build } from 'esbuild';
import { writeCoreShapes } from './core-shapes.js';

// zod's translations are a third of it, and every command would have to parse them.
const englishOnly = {
  name: 'english-only',
  setup: ({ onLoad }) =>
    onLoad({ filter: /zod[/\\]v4[/\\]locales[/\\]index\.js$/ }, () => ({
      contents: "export { default as en } from './en.js';",
    })),
};

await writeCoreShapes('src/engine/schema/core-shapes.generated.json');
rmSync('dist/chunks', { recursive: true, force: true });
await build({
  entryPoints: { keelson: 'src/cli/keelson.ts', index: 'src/index.ts', testing: 'src/testing.ts' },
  outdir: 'dist',
  chunkNames: 'chunks/[name]-[hash]',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node26',
  logLevel: 'warning',
  // Less source starts sooner and takes less memory. Names stay, for stack traces.
  minifyWhitespace: true,
  lineLimit: 200,
  plugins: [englishOnly],
  // Bundled CommonJS libraries load Node's own modules with require.
  banner: {
    js: "import { createRequire as requireFrom } from 'node:module';\nconst require = requireFrom(import.meta.url);",
  },
});
