# The claim urbanloom-matsim is yours to provide, with matsim.jar at its top.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: mobility}
      spec:
        template:
          spec:
            containers:
              - name: server
                volumeMounts: [{name: matsim, mountPath: /matsim, readOnly: true}]
            volumes:
              - {name: matsim, persistentVolumeClaim: {claimName: urbanloom-matsim, readOnly: true}}
images:
  - {name: urbanloom-mobility, newName: urbanloom-mobility-matsim}
