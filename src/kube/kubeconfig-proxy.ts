import { BlockList, isIP } from 'node:net';

const LOOPBACK = ['localhost', '127.0.0.0/8', '::1'];

function familyOf(address: string): 'ipv4' | 'ipv6' {
  return isIP(address) === 6 ? 'ipv6' : 'ipv4';
}

function exempts(rule: string, host: string, port: string): boolean {
  if (rule === '*') return true;
  const [, pattern = rule, rulePort = port] =
    /^\[(.*)\](?::(\d+))?$/.exec(rule) ?? /^([^:]*):(\d+)$/.exec(rule) ?? [];
  if (rulePort !== port) return false;
  const [address = '', bits] = pattern.split('/');
  if (!isIP(address)) {
    const domain = pattern.replace(/^\*(?=\.)/, '');
    return domain.startsWith('.') ? host.endsWith(domain) : host === domain || host.endsWith(`.${domain}`);
  }
  const widest = isIP(address) === 6 ? 128 : 32;
  const prefix = Number(bits ?? widest);
  if (!(prefix >= 0 && prefix <= widest)) return false;
  const subnet = new BlockList();
  subnet.addSubnet(address, prefix, familyOf(address));
  return subnet.check(host, familyOf(host));
}

/** The proxy that the environment names for a server, by Go's rules: NO_PROXY takes domains and CIDR ranges. */
export function proxyFromEnvironment(server: URL, env: NodeJS.ProcessEnv): string | undefined {
  const secure = server.protocol === 'https:';
  const proxy = secure ? env.HTTPS_PROXY || env.https_proxy : env.HTTP_PROXY || env.http_proxy;
  if (!proxy) return undefined;
  const host = server.hostname.replace(/^\[|\]$/g, '');
  const port = server.port || (secure ? '443' : '80');
  const rules = (env.NO_PROXY || env.no_proxy || '').split(',').map((rule) => rule.trim().toLowerCase());
  if ([...LOOPBACK, ...rules].some((rule) => rule && exempts(rule, host, port))) return undefined;
  return proxy.includes('://') ? proxy : `http://${proxy}`;
}
