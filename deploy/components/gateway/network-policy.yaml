# The Gateway's proxies may reach gRPC, but not NATS.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: gateway}
spec:
  podSelector: {matchLabels: {role: service}}
  ingress:
    - from: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: urbanloom-gateway}}}]
      ports: [{port: 50051}]
