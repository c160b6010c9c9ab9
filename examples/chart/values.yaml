replicaCount: 2
image: example.com/web:1.4
# One replica on each node or, with topology.kubernetes.io/zone, in each zone.
onePer: kubernetes.io/hostname
updateStrategy: {}
