import { createHash } from 'node:crypto';

/** The build fills these in: see scripts/build-page.ts. */
declare global {
  const PAGE_STYLE: string;
  const PAGE_SCRIPTS: Readonly<Record<string, string>> & { readonly simulation: string; readonly check: string };
}

function escaped(text: string): string {
  return text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
}

function hashOf(source: string): string {
  return `'sha256-${createHash('sha256').update(source).digest('base64')}'`;
}

/** One file that can run only its own script and style, and can load nothing. The script finds `data` with `mount`. */
export function htmlDocument(title: string, script: string, data: unknown): string {
  const policy = `default-src 'none'; script-src ${hashOf(script)}; style-src ${hashOf(PAGE_STYLE)}; base-uri 'none'; form-action 'none'`;
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${escaped(title)}</title>
<style>${PAGE_STYLE}</style>
</head>
<body>
<noscript>This report needs JavaScript. The same command without -o html prints it as text.</noscript>
<main></main>
<script type="application/json" id="data">${JSON.stringify(data).replaceAll('<', '\\u003c')}</script>
<script>${script}</script>
</body>
</html>
`;
}
