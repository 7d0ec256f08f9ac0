# Nothing passes but DNS, and what the policies below allow.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: default-deny}
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
  egress:
    - to: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: kube-system}}}]
      ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: services}
spec:
  podSelector: {matchLabels: {role: service}}
  ingress:
    - from: [{namespaceSelector: {matchLabels: {urbanloom-client: "true"}}}]
      ports: [{port: 50051}]
    - from: [{namespaceSelector: {matchLabels: {urbanloom-monitor: "true"}}}]
      ports: [{port: 9090}]
  egress:
    - to: [{podSelector: {matchLabels: {app: nats}}}]
      ports: [{port: 4222}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: nats}
spec:
  podSelector: {matchLabels: {app: nats}}
  ingress:
    - from:
        - podSelector: {matchLabels: {role: service}}
        - namespaceSelector: {matchLabels: {urbanloom-client: "true"}}
      ports: [{port: 4222}]
    - from: [{podSelector: {matchLabels: {app: nats}}}]
      ports: [{port: 6222}]
    - from: [{namespaceSelector: {matchLabels: {urbanloom-monitor: "true"}}}]
      ports: [{port: 8222}]
  egress:
    - to: [{podSelector: {matchLabels: {app: nats}}}]
      ports: [{port: 6222}]
