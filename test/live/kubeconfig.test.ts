import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { type AddressInfo, createServer as createTcpServer } from 'node:net';
import { delimiter, join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { freePort } from '../control-plane/processes.ts';
import { scratchFolder, stowage } from '../support/run.ts';
import { listen } from './front.ts';

const folder = scratchFolder();
const website = await listen(createServer((_, response) => response.end('<html>Welcome</html>')));
afterAll(website.close);
const secure = `https://127.0.0.1:${await freePort()}`;

function write(name: string, content: string | object) {
  writeFileSync(join(folder, name), typeof content === 'string' ? content : JSON.stringify(content));
  return join(folder, name);
}

function config(server: string, user = {}) {
  return {
    'current-context': 'main',
    contexts: [{ name: 'main', context: { cluster: 'main', user: 'main' } }],
    clusters: [{ name: 'main', cluster: { server } }],
    users: [{ name: 'main', user }],
  };
}

test('with no kubeconfig it says where it looked, and tries no address', async () => {
  const { code, stderr } = await stowage(['snapshot']);
  expect(code).toBe(2);
  expect(stderr).toMatch(/there is no kubeconfig at .*no-such-kubeconfig/);
});

test('an unknown context is named, with those that exist', async () => {
  const { code, stderr } = await stowage([
    'snapshot',
    '--kubeconfig',
    write('a', config(website.url)),
    '--context',
    'mian',
  ]);
  expect(code).toBe(2);
  expect(stderr).toMatch(/no context "mian".*\n.*--context main/);
});

test('a broken kubeconfig is reported by its line, without quoting it', async () => {
  const { code, stderr } = await stowage([
    'snapshot',
    '--kubeconfig',
    write('b', 'users:\n- token: hunter2\n name: [\n'),
  ]);
  expect(code).toBe(2);
  expect(stderr).toMatch(/b:3: /);
  expect(stderr).not.toContain('hunter2');
});

test('an unreachable cluster is exit code 3, and the old snapshot is left as it was', async () => {
  const server = `https://127.0.0.1:${await freePort()}`;
  const old = write('old.json', 'old');
  const { code, stderr } = await stowage(['snapshot', old, '--kubeconfig', write('c', config(server))]);
  expect(code).toBe(3);
  expect(stderr).toContain(`cannot reach the cluster at ${server}`);
  expect(readFileSync(old, 'utf8')).toBe('old');
});

test('a server that never answers the handshake is given up on', async () => {
  const silent = createTcpServer((socket) => socket.on('error', () => {}).resume());
  await once(silent.listen(0, '127.0.0.1'), 'listening');
  const server = `https://127.0.0.1:${(silent.address() as AddressInfo).port}`;
  const { code, stderr } = await stowage(['snapshot', '--kubeconfig', write('h', config(server))]);
  silent.close();
  expect([code, stderr]).toEqual([3, `error: cannot reach the cluster at ${server}: no answer in 8s\n`]);
});

test("a credential plugin's own words reach the user", async () => {
  const exec = { command: process.execPath, args: ['-e', 'console.error("Log in first"); process.exit(7)'] };
  const { code, stderr } = await stowage(['snapshot', '--kubeconfig', write('i', config(secure, { exec }))]);
  expect([code, stderr]).toEqual([3, expect.stringMatching(/^Log in first\n.*failed with exit code 7/)]);
});

test('a server that is no API server is not taken for an empty cluster', async () => {
  const file = join(folder, 'new.json');
  const { code, stderr } = await stowage(['snapshot', file, '--kubeconfig', write('d', config(website.url))]);
  expect(code).toBe(3);
  expect(stderr).toContain('does not answer as a Kubernetes API server');
  expect(existsSync(file)).toBe(false);
});

test('of the files in KUBECONFIG, missing ones are skipped and the first to use a name wins', async () => {
  const files = [join(folder, 'missing'), write('e', config(website.url)), write('f', config(`${website.url}/second`))];
  const { stderr } = await stowage(['snapshot'], { env: { KUBECONFIG: files.join(delimiter) } });
  expect(stderr).toContain(`${website.url} does not answer`);
});

test('a missing credential plugin is named, with its install hint', async () => {
  const exec = { command: './no-such-plugin', installHint: 'Install it\nfirst.' };
  const { code, stderr } = await stowage(['snapshot', '--kubeconfig', write('g', config(secure, { exec }))]);
  expect(code).toBe(3);
  expect(stderr).toContain(`${join(folder, 'no-such-plugin')} cannot be run. Install it first.`);
});

test('no credential is sent over plain HTTP, and no plugin is run for it', async () => {
  const sent: unknown[] = [];
  const plain = await listen(
    createServer(({ headers }, response) => {
      sent.push(headers.authorization);
      response.end('{}');
    }),
  );
  const users = [
    { token: 't' },
    { tokenFile: write('token', 't') },
    { username: 'u', password: 'p' },
    { exec: { command: './no-such-plugin' } },
  ];
  for (const user of users) await stowage(['snapshot', '--kubeconfig', write('j', config(plain.url, user))]);
  plain.close();
  expect(sent).toEqual(users.map(() => undefined));
});

test('a user who has a token runs no plugin', async () => {
  const user = { token: 't', exec: { command: './no-such-plugin' } };
  const { stderr } = await stowage(['snapshot', '--kubeconfig', write('k', config(secure, user))]);
  expect(stderr).toContain(`cannot reach the cluster at ${secure}`);
});
