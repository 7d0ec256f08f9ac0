# Copy this, keep the components that you want, and point the images at your registry.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: urbanloom
resources: [../../base, store-egress.yaml]
components:
  - ../../components/gpu
  - ../../components/matsim
  - ../../components/autoscaling
  - ../../components/gateway
  - ../../components/monitoring
