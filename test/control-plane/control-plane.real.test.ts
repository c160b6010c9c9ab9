import { expect, test } from 'vitest';
import { ControlPlane } from './control-plane.ts';
import { describeReal } from './describe-real.ts';

describeReal('the test control plane', () => {
  test('is Kubernetes 1.34.3, and the real kubectl reaches it', async () => {
    const plane = await ControlPlane.start({ scheduler: true, controllers: true });
    try {
      const { stdout } = await plane.kubectl(['version', '-o', 'json']);
      expect(JSON.parse(stdout).serverVersion.gitVersion).toMatch(/^v1\.34\.3/);
    } finally {
      await plane.stop();
    }
  });
});
