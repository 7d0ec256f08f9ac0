apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [routes.yaml, backends.yaml, network-policy.yaml]
