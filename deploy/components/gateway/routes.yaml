# One address for clients. The Gateway is yours to provide.
# It has a namespace of its own, since a controller may put its proxies beside it, and the network
# policies here would cut them off.
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
metadata: {name: urbanloom}
spec:
  parentRefs: [{name: urbanloom, namespace: urbanloom-gateway}]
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
    - matches: [{method: {service: urbanloom.v1.ImpactService}}]
      backendRefs: [{name: impact, port: 50051}]
    # The catalog also answers for operations, health and reflection.
    - backendRefs: [{name: catalog, port: 50051}]
