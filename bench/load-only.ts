// Reads a snapshot and indexes it, as every command must, and does nothing more.
import { readInputs } from '../src/cli/inputs.ts';
import { standing } from '../src/simulator/deploy.ts';

const { inputs } = await readInputs({ snapshot: process.argv.slice(2) });
console.log(standing(inputs).world.view.count('Pod'));
