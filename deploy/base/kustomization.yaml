apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: urbanloom
resources:
  - namespace.yaml
  - network-policies.yaml
  - nats.yaml
  - services/catalog.yaml
  - services/graph.yaml
  - services/optimiser.yaml
  - services/mobility.yaml
  - services/surrogate.yaml
  - services/thermal.yaml
  - services/landcover.yaml
  - services/air.yaml
  - services/impact.yaml
images:
  - {name: urbanloom-catalog, newTag: 0.2.0}
  - {name: urbanloom-graph, newTag: 0.2.0}
  - {name: urbanloom-optimiser, newTag: 0.2.0}
  - {name: urbanloom-mobility, newTag: 0.2.0}
  - {name: urbanloom-surrogate, newTag: 0.2.0}
  - {name: urbanloom-thermal, newTag: 0.2.0}
  - {name: urbanloom-landcover, newTag: 0.2.0}
  - {name: urbanloom-air, newTag: 0.2.0}
  - {name: urbanloom-impact, newTag: 0.2.0}
configMapGenerator:
  - name: nats
    files: [nats.conf, accounts.conf]
  - name: urbanloom
    literals:
      - URBANLOOM_TLS_CERT=/secrets/tls/tls.crt
      - URBANLOOM_TLS_KEY=/secrets/tls/tls.key
      - URBANLOOM_TOKENS_FILE=/secrets/tokens/tokens
      - URBANLOOM_METRICS_PORT=9090
      - URBANLOOM_PROBE_PORT=50052
      - URBANLOOM_NATS_URL=tls://nats-0.nats:4222,tls://nats-1.nats:4222,tls://nats-2.nats:4222
      - URBANLOOM_NATS_USER=service
      - URBANLOOM_NATS_CA=/secrets/nats/ca.crt
      - URBANLOOM_NATS_REPLICAS=3
      - URBANLOOM_WORKERS=2
patches:
  - path: every-service.yaml
    target: {kind: Deployment, labelSelector: role=service}
