import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { isatty } from 'node:tty';
import type { Cluster, ExecPlugin } from './kubeconfig-file.ts';

export interface ExecCredential {
  token?: string;
  clientCertificateData?: string;
  clientKeyData?: string;
  expirationTimestamp?: string;
}

/** An unattended plugin that hangs would otherwise hold up every request for good. */
const UNATTENDED_TIMEOUT_MS = 300_000;

function clusterInfo(cluster: Cluster, ca: string | undefined): object {
  return {
    server: cluster.server,
    'tls-server-name': cluster['tls-server-name'],
    'insecure-skip-tls-verify': cluster['insecure-skip-tls-verify'],
    'certificate-authority-data': ca && Buffer.from(ca).toString('base64'),
    'proxy-url': cluster['proxy-url'],
    config: cluster.extensions?.find(({ name }) => name === 'client.authentication.k8s.io/exec')?.extension,
  };
}

function credentialIn(output: string): { apiVersion?: string; status?: ExecCredential } {
  try {
    return JSON.parse(output) ?? {};
  } catch {
    // The parser's message quotes the output, which may hold a token.
    return {};
  }
}

/** Runs a credential plugin once, by the ExecCredential protocol. */
export async function runPlugin(
  plugin: ExecPlugin,
  cluster: Cluster,
  ca: string | undefined,
  env: NodeJS.ProcessEnv,
): Promise<ExecCredential> {
  const { apiVersion, command } = plugin;
  const failure = (cause: string): Error => new Error(`the credential plugin ${command} ${cause}`);
  const interactive = plugin.interactiveMode !== 'Never' && isatty(0);
  if (plugin.interactiveMode === 'Always' && !interactive) throw failure('needs a terminal');
  const spec = { interactive, cluster: plugin.provideClusterInfo ? clusterInfo(cluster, ca) : undefined };
  const child = spawn(command, plugin.args ?? [], {
    stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'],
    timeout: interactive ? undefined : UNATTENDED_TIMEOUT_MS,
    env: {
      ...env,
      ...Object.fromEntries((plugin.env ?? []).map(({ name, value }) => [name, value])),
      KUBERNETES_EXEC_INFO: JSON.stringify({ apiVersion, kind: 'ExecCredential', spec }),
    },
  });
  const [[code, signal], output] = await Promise.all([once(child, 'close'), text(child.stdout)]).catch(
    (error: NodeJS.ErrnoException) => {
      throw failure(`could not be started (${error.code}). ${plugin.installHint ?? 'Is it installed?'}`);
    },
  );
  if (code !== 0) throw failure(signal ? `was ended by ${signal}` : `failed with exit status ${code}`);
  const { status, apiVersion: answered } = credentialIn(output);
  if (!status?.token && !(status?.clientCertificateData && status.clientKeyData)) {
    throw failure('printed no ExecCredential with a token, or with a certificate and its key');
  }
  if (answered !== apiVersion)
    throw failure(`answered in ${answered}, but the kubeconfig says ${apiVersion}`);
  return status;
}
