import type { KubeObject, NodeSelector, ObjectMeta, Quantity } from './meta.ts';

export interface DeviceSelector {
  cel?: { expression: string };
}

export interface DeviceClass extends KubeObject {
  spec?: { selectors?: DeviceSelector[] };
}

export interface Device {
  name: string;
  attributes?: Record<string, { bool?: boolean; int?: number; string?: string; version?: string }>;
  capacity?: Record<string, { value: Quantity }>;
}

export interface ResourceSlice extends KubeObject {
  spec: {
    driver: string;
    pool: { name: string; generation?: number; resourceSliceCount?: number };
    nodeName?: string;
    nodeSelector?: NodeSelector;
    allNodes?: boolean;
    devices?: Device[];
  };
}

export interface DeviceDemand {
  deviceClassName: string;
  selectors?: DeviceSelector[];
  allocationMode?: string;
  count?: number;
  adminAccess?: boolean;
}

export interface DeviceRequest {
  name: string;
  exactly?: DeviceDemand;
  firstAvailable?: (DeviceDemand & { name: string })[];
}

export interface DeviceAllocation {
  devices?: { results?: { request: string; driver: string; pool: string; device: string; adminAccess?: boolean }[] };
  nodeSelector?: NodeSelector;
}

export interface ResourceClaim extends KubeObject {
  spec: { devices?: { requests?: DeviceRequest[]; constraints?: { requests?: string[]; matchAttribute?: string }[] } };
  status?: { allocation?: DeviceAllocation; reservedFor?: { resource: string; name: string; uid?: string }[] };
}

export interface ResourceClaimTemplate extends KubeObject {
  spec: { metadata?: Partial<ObjectMeta>; spec: ResourceClaim['spec'] };
}
