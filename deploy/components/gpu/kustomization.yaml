apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: thermal}
      spec:
        template:
          spec:
            containers:
              - name: server
                env: [{name: URBANLOOM_DEVICE, value: cuda}]
                resources: {limits: {nvidia.com/gpu: 1}}
images:
  - {name: urbanloom-thermal, newName: urbanloom-thermal-gpu}
