import { type Files, type Paths, sha256 } from './document.ts';

/** Server settings that are reloaded. Any other is read only at the start, or is not known to be reloaded. */
const RELOADED_SETTING = new RegExp(
  `^(?:${[
    'access_control_path',
    'dictionaries_config',
    'models_config',
    'user_defined_executable_functions_config',
    'display_secrets_in_show_and_select',
    'max_concurrent_queries',
    'max_server_memory_.*',
    'max_.*_to_drop',
    '(?:logger|macros|remote_servers|user_directories)/.*',
  ].join('|')})$`,
);

const STARTUP_PROFILE_SETTING = /^default\/(?:background_.*_pool_size|max_.*_for_server)$/;
const MERGED_FILE = /\.(?:xml|conf|ya?ml)$/i;
const RELOADED_FILE = /dict|no_restart|_function\./;

function pick(paths: Paths, keep: (path: string) => boolean): Record<string, string> {
  return Object.fromEntries(
    [...paths].filter(([path]) => keep(path)).map(([path, leaf]) => [path, JSON.stringify(leaf)]),
  );
}

export function startupSettings(settings: Paths): Record<string, string> {
  return pick(settings, (path) => !RELOADED_SETTING.test(path));
}

export function startupProfiles(profiles: Paths): Record<string, string> {
  return pick(profiles, (path) => STARTUP_PROFILE_SETTING.test(path));
}

/** The digests of the files that may hold settings which are read only at the start. */
export function startupFiles(files: Files): Record<string, string> {
  const names = Object.keys(files).filter((name) => MERGED_FILE.test(name) && !RELOADED_FILE.test(name));
  return Object.fromEntries(names.map((name) => [name, sha256(files[name] ?? '')]));
}
