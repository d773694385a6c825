import { build } from 'esbuild';

await build({
  entryPoints: ['src/main.ts'],
  outdir: 'dist',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  // Bundled CommonJS libraries load Node's own modules with require.
  banner: { js: "const require = process.getBuiltinModule('module').createRequire(import.meta.url);" },
});
