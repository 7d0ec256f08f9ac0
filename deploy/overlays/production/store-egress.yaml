# Narrow this to your object store's addresses.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: store}
spec:
  podSelector: {matchLabels: {role: service}}
  policyTypes: [Egress]
  egress:
    - ports: [{port: 443}]
