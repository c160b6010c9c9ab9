export type * from './cluster.ts';
export type * from './devices.ts';
export type * from './meta.ts';
export type * from './pod.ts';
export type * from './storage.ts';
export type * from './webhooks.ts';
export type * from './workloads.ts';
