apiVersion: v2
name: stowage
description: The Stowage operator, which enforces PlacementPolicy and Headroom
type: application
version: 0.1.0
appVersion: 0.1.0
keywords: [scheduling, placement, operator]
