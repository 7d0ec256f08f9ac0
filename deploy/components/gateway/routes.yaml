# One address for clients. The Gateway "urbanloom" is yours to provide.
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
metadata: {name: urbanloom}
spec:
  parentRefs: [{name: urbanloom}]
  rules:
    - matches: [{method: {service: urbanloom.v1.GraphService}}]
      backendRefs: [{name: graph, port: 50051}]
    - matches: [{method: {service: urbanloom.v1.OptimiserService}}]
      backendRefs: [{name: optimiser, port: 50051}]
    - matches: [{method: {service: urbanloom.v1.MobilityService}}]
      backendRefs: [{name: mobility, port: 50051}]
    - matches: [{method: {service: urbanloom.v1.SurrogateService}}]
      backendRefs: [{name: surrogate, port: 50051}]
    - matches: [{method: {service: urbanloom.v1.ThermalService}}]
      backendRefs: [{name: thermal, port: 50051}]
    - matches: [{method: {service: urbanloom.v1.LandcoverService}}]
      backendRefs: [{name: landcover, port: 50051}]
    - matches: [{method: {service: urbanloom.v1.AirService}}]
      backendRefs: [{name: air, port: 50051}]
    # The catalog also answers for operations, health and reflection.
    - backendRefs: [{name: catalog, port: 50051}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: urbanloom}
spec:
  targetRefs:
    - {group: "", kind: Service, name: catalog}
    - {group: "", kind: Service, name: graph}
    - {group: "", kind: Service, name: optimiser}
    - {group: "", kind: Service, name: mobility}
    - {group: "", kind: Service, name: surrogate}
    - {group: "", kind: Service, name: thermal}
    - {group: "", kind: Service, name: landcover}
    - {group: "", kind: Service, name: air}
  validation:
    hostname: catalog.urbanloom.svc
    caCertificateRefs: [{group: "", kind: ConfigMap, name: urbanloom-ca}]
