import { expect, test } from 'vitest';
import { node, pod } from '../../../test/support/builders.ts';
import { inputsOf } from '../../../test/support/inputs.ts';
import { deploy } from '../../simulator/deploy.ts';

const MIGRATED = { 'storage.alpha.kubernetes.io/migrated-plugins': 'kubernetes.io/portworx-volume' };

test.each([
  ['awsElasticBlockStore', 'ebs.csi.aws.com', {}, 1],
  ['portworxVolume', 'pxd.portworx.com', {}, 2],
  ['portworxVolume', 'pxd.portworx.com', MIGRATED, 1],
])(
  'of two pods with a %s, a node that attaches one of %s and says %j takes %i',
  (source, driver, annotations, placed) => {
    const csiNode = {
      apiVersion: 'storage.k8s.io/v1',
      kind: 'CSINode',
      metadata: { name: 'n1', annotations },
      spec: { drivers: [{ name: driver, nodeID: 'n1', allocatable: { count: 1 } }] },
    };
    const pods = ['a', 'b'].map((name) => pod(name, { volumes: [{ name: 'data', [source]: { volumeID: name } }] }));
    const { view } = deploy(inputsOf([node('n1'), csiNode, ...pods])).world;
    expect(view.list('Pod').filter(({ spec }) => spec.nodeName)).toHaveLength(placed);
  },
);
