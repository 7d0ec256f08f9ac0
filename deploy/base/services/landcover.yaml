apiVersion: apps/v1
kind: Deployment
metadata:
  name: landcover
  labels: {role: service}
spec:
  selector: {matchLabels: {app: landcover}}
  template:
    metadata: {labels: {app: landcover, role: service}}
    spec:
      initContainers:
        - {name: kernels, image: urbanloom-landcover}
      containers:
        - name: server
          image: urbanloom-landcover
          args: [serve, landcover, --listen, "0.0.0.0:50051"]
          env:
            - {name: URBANLOOM_JOB_MEMORY_MB, value: "1700"}
            - {name: URBANLOOM_QUERY_MEMORY_MB, value: "2000"}
          resources:
            requests: {cpu: "2", memory: 6Gi}
            limits: {memory: 6Gi}
---
apiVersion: v1
kind: Service
metadata: {name: landcover}
spec:
  selector: {app: landcover}
  ports: [{name: grpc, port: 50051}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: landcover}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app: landcover}}
