apiVersion: v2
name: web
version: 1.0.0
description: A web server that keeps its replicas on separate nodes
