# Production has one replica in each of its three zones.
replicaCount: 3
onePer: topology.kubernetes.io/zone
