apiVersion: apps/v1
kind: Deployment
metadata:
  name: catalog
  labels: {role: service}
spec:
  selector: {matchLabels: {app: catalog}}
  template:
    metadata: {labels: {app: catalog, role: service}}
    spec:
      initContainers:
        - {name: kernels, image: urbanloom-catalog}
      containers:
        - name: server
          image: urbanloom-catalog
          args: [serve, catalog, --listen, "0.0.0.0:50051"]
          env:
            - {name: URBANLOOM_JOB_MEMORY_MB, value: "400"}
          resources:
            requests: {cpu: "1", memory: 1Gi}
            limits: {memory: 1Gi}
---
apiVersion: v1
kind: Service
metadata: {name: catalog}
spec:
  selector: {app: catalog}
  ports: [{name: grpc, port: 50051}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: catalog}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app: catalog}}
