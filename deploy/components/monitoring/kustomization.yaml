apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [prometheus.yaml]
configMapGenerator:
  - name: urbanloom-dashboard
    files: [dashboard.json]
    options: {labels: {grafana_dashboard: "1"}}
