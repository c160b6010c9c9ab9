import { BlockList, isIP } from 'node:net';

function inRange(host: string, range: string): boolean {
  const [network = '', bits = ''] = range.split('/');
  const version = isIP(network);
  if (version === 0 || version !== isIP(host) || !/^\d+$/.test(bits) || Number(bits) > (version === 4 ? 32 : 128)) {
    return false;
  }
  const family = version === 4 ? 'ipv4' : 'ipv6';
  const list = new BlockList();
  list.addSubnet(network, Number(bits), family);
  return list.check(host, family);
}

function isExempt(host: string, port: string, entry: string): boolean {
  if (entry === '*' || entry === host || inRange(host, entry)) return true;
  const [, domain = entry, onlyPort = port] = /^\[?(.*?)\]?:(\d+)$/.exec(entry) ?? [];
  return onlyPort === port && (host === domain || host.endsWith(`.${domain.replace(/^\*?\./, '')}`));
}

/**
 * The proxy that kubectl would take from HTTPS_PROXY, HTTP_PROXY and NO_PROXY. Node's libraries follow other rules than
 * Go's: they know no CIDR range, proxy loopback, and take `example.com` to leave out `api.example.com`.
 */
export function proxyFromEnvironment(server: string, env: NodeJS.ProcessEnv): string | undefined {
  const { protocol, hostname, port } = new URL(server);
  const isSecure = protocol === 'https:';
  const proxy = isSecure ? env.HTTPS_PROXY || env.https_proxy : env.HTTP_PROXY || env.http_proxy;
  if (!proxy) return undefined;
  const host = hostname.replace(/^\[|\]$/g, '');
  const exempt = `localhost,127.0.0.0/8,::1,${env.NO_PROXY || env.no_proxy || ''}`.toLowerCase().split(/[\s,]+/);
  if (exempt.some((entry) => entry !== '' && isExempt(host, port || (isSecure ? '443' : '80'), entry)))
    return undefined;
  return proxy.includes('://') ? proxy : `http://${proxy}`;
}
