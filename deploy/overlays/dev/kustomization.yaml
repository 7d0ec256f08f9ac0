# Run ./make-secrets once, then: kubectl apply -k .
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: urbanloom
resources: [../../base, s3.yaml]
patches:
  - target: {kind: Deployment, labelSelector: role=service}
    patch: |
      - {op: replace, path: /spec/replicas, value: 1}
      - {op: replace, path: /spec/template/spec/containers/0/resources/requests, value: {cpu: 100m, memory: 512Mi, ephemeral-storage: 1Gi}}
# The names stay, so that new tokens and certificates reach running pods.
generatorOptions: {disableNameSuffixHash: true}
secretGenerator:
  - {name: urbanloom-tls, type: kubernetes.io/tls, files: [secrets/tls.crt, secrets/tls.key]}
  - {name: urbanloom-tokens, files: [secrets/tokens]}
  - {name: urbanloom-nats, envs: [secrets/nats.env]}
  - name: urbanloom-nats-tls
    type: kubernetes.io/tls
    files: [tls.crt=secrets/nats.crt, tls.key=secrets/nats.key, ca.crt=secrets/nats.crt]
  - {name: urbanloom-store, envs: [secrets/store.env]}
