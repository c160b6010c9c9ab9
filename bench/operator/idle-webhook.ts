// The yardstick: a webhook in the same runtime that reads each review and allows it.
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';

const [port, keyPairFile = ''] = process.argv.slice(2);

createServer({ ...JSON.parse(readFileSync(keyPairFile, 'utf8')), keepAliveTimeout: 120_000 }, (request, response) => {
  const chunks: Buffer[] = [];
  request.on('data', (chunk: Buffer) => chunks.push(chunk));
  request.on('end', () => {
    const { uid } = JSON.parse(Buffer.concat(chunks).toString()).request;
    const review = { apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', response: { uid, allowed: true } };
    response.setHeader('content-type', 'application/json').end(JSON.stringify(review));
  });
}).listen(Number(port), '127.0.0.1');
