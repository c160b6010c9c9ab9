import { describe, vi } from 'vitest';
import { describeReal } from '../control-plane/describe-real.ts';
import { capabilities } from './suites/capabilities.ts';
import { crashes } from './suites/crashes.ts';
import { production } from './suites/production.ts';
import { shareOneCluster } from './suites/shared.ts';
import { uninstalling } from './suites/uninstall.ts';
import { wholeCluster } from './suites/whole-cluster.ts';

// The tests that run side by side spend their time waiting, so many can do that at once.
vi.setConfig({ maxConcurrency: 12 });

// One suite runs alone with, for example: npx vitest run --project real test/operator/operator -t uninstalling
describeReal('the operator', () => {
  shareOneCluster();
  describe('uninstalling', uninstalling);
  describe('with the cluster to itself', wholeCluster);
  describe('under SIGKILL at each write', crashes);
  describe("with its capabilities, under the chart's ServiceAccount", capabilities);
  describe('in production', production);
});
