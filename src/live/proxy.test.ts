import { expect, test } from 'vitest';
import { proxyFromEnvironment } from './proxy.ts';

test.each([
  ['https://api.example.com', '', true],
  ['https://api.example.com', '*', false],
  ['https://api.example.com', 'other.org, example.com', false],
  ['https://api.example.com', '.example.com', false],
  ['https://api.notexample.com', 'example.com', true],
  ['https://api.example.com:6443', 'example.com:6443', false],
  ['https://api.example.com', 'example.com:6443', true],
  ['https://192.0.2.7', '192.0.2.0/24', false],
  ['https://192.0.2.7', '198.51.100.0/24,192.0.2.0/99', true],
  ['https://127.0.0.1:6443', '', false],
  ['https://[::1]:6443', '', false],
  ['http://api.example.com', '', false],
])('%s with NO_PROXY=%j is proxied: %s', (server, NO_PROXY, isProxied) => {
  const proxy = proxyFromEnvironment(server, { HTTPS_PROXY: 'proxy.example:3128', NO_PROXY });
  expect(proxy).toBe(isProxied ? 'http://proxy.example:3128' : undefined);
});
