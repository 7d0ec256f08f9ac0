apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [scalers.yaml]
patches:
  # Or each apply would undo the scaling.
  - target: {kind: Deployment, labelSelector: role=service, name: "graph|optimiser|mobility|surrogate|thermal|landcover|air|impact"}
    patch: |
      - {op: remove, path: /spec/replicas}
