apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: legacy-db-1
  labels:
    kubernetes.io/service-name: legacy-db
addressType: IPv4
ports:
  - {name: sql, port: 5432}
endpoints:
  - addresses: ["192.0.2.10"]
    # for zone-aware routing
    nodeName: node-1
    zone: zone-a
